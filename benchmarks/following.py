"""Where notes land when one real release is swapped for a later one, with and without git's history.

The cases are model-labelled. Pass `--misses` to list each one that goes wrong.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from benchmarks.support import release, report, workspace

Case = dict[str, Any]
CASES = Path(__file__).parent / "cases"
SETS = ("anchors.jsonl", "anchors-held-out.jsonl")


def place(cases: list[Case], *, shallow: bool) -> list[Case]:
    """Each case's anchor as `pinlore list` gives it. The cases share one pair of releases."""
    package, registry = cases[0]["package"], "npm" if cases[0]["registry"] == "npm" else "wheel"
    with workspace(release(package, cases[0]["old"], registry)) as space:
        space.add_all({"text": f"Note {n}", "anchors": [case["anchor"]]} for n, case in enumerate(cases))
        space.commit()
        space.use_code(release(package, cases[0]["new"], registry))
        if shallow:
            space.run("git", "clone", "-q", "--depth=1", space.root.as_uri(), str(space.base / "clone"))
            space.root = space.base / "clone"
        found = {
            memory["text"]: memory["anchors"][0] for memory in json.loads(space.pinlore("list", "--json"))
        }
    return [found[f"Note {n}"] for n in range(len(cases))]


def outcomes(case: Case, anchor: Case) -> list[str]:
    is_right = anchor["resolved"] == case["expect"]
    if case["class"] in ("same", "edited"):
        return [
            "stayed",
            "judged" if is_right and anchor["changed"] == (case["class"] == "edited") else "miss",
        ]
    found = [
        "left",
        *(["miss"] if not is_right else []),
        *(["wrong"] if anchor["resolved"] and not is_right else []),
    ]
    if case["expect"]:
        found += ["went", *(["followed"] if is_right else [])]
        found += ["offered"] if is_right or case["expect"] in anchor["suggestions"] else []
    return found


def measure(pairs: list[list[Case]], *, shallow: bool) -> bool:
    count: Counter[str] = Counter()
    for cases in pairs:
        for case, anchor in zip(cases, place(cases, shallow=shallow), strict=True):
            count.update(found := outcomes(case, anchor))
            if "miss" in found and "--misses" in sys.argv:
                print(case["anchor"], "is", case["expect"], "not", anchor["resolved"], anchor["suggestions"])

    def share(name: str, part: str, whole: str, **target: float) -> bool:
        label = f"{'shallow clone: ' * shallow}{name} ({count[part]} of {count[whole]})"
        return report(label, 100 * count[part] / count[whole], "%", **target)

    return all(
        [
            share("moves and renames followed", "followed", "went", **({} if shallow else {"least": 90})),
            share("followed or suggested", "offered", "went", **({} if shallow else {"least": 97})),
            share("put on a wrong symbol", "wrong", "left", most=2),
            share("changed flag right", "judged", "stayed", least=98),
        ]
    )


def measure_set(name: str) -> bool:
    print(name)
    pairs = defaultdict(list)
    for case in map(json.loads, (CASES / name).read_text("utf-8").splitlines()):
        pairs[case["package"], case["old"], case["new"]].append(case)
    return measure(list(pairs.values()), shallow=False) & measure(list(pairs.values()), shallow=True)


if __name__ == "__main__":
    met = [measure_set(name) for name in SETS]
    sys.exit(not all(met))
