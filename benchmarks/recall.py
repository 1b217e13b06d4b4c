"""Recall quality: real changelog entries as memories, asked for in other words.

The queries are model-written and model-labelled. Ranking was tuned on three projects, and the
other two are held out.
"""

import hashlib
import json
import sys
from collections import Counter
from pathlib import Path

from benchmarks.changelog import entries
from benchmarks.support import release, report, workspace
from pinlore_memory.recall.meaning import Searcher
from pinlore_memory.recall.search import Meaning, recall
from pinlore_memory.store import Store

CHANGELOGS = {
    "werkzeug": ("3.1.3", "CHANGES.rst"),
    "black": ("24.10.0", "CHANGES.md"),
    "click": ("8.1.7", "CHANGES.rst"),
    "httpx": ("0.27.2", "CHANGELOG.md"),
    "urllib3": ("2.2.3", "CHANGES.rst"),
}
HELD_OUT = ("httpx", "urllib3")
HTTP = {"werkzeug", "httpx", "urllib3"}
"""A long prompt about one of these is not foreign to another."""
CASES = [
    json.loads(line)
    for line in (Path(__file__).parent / "cases/recall.jsonl").read_text("utf-8").splitlines()
]


def key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def outcomes(store: Store, package: str, meaning: Meaning | None) -> list[tuple[str, bool]]:
    found = []
    for case in CASES:
        own = case["package"] == package
        if not own and (case["style"] != "long" or {package, case["package"]} <= HTTP):
            continue
        keys = {key(memory.text) for memory in recall(store, case["query"], 5, meaning=meaning).memories}
        if not own:
            found.append(("silent on long prompts about another project", not keys))
        elif case["relevant"]:
            found.append(("Recall@5", bool(keys & set(case["relevant"]))))
        else:
            found.append(("silent on unanswerable queries", not keys))
    return found


def main() -> None:
    asked: Counter[tuple[str, str, str]] = Counter()
    right: Counter[tuple[str, str, str]] = Counter()
    for package, (version, file) in CHANGELOGS.items():
        with workspace() as space:
            space.add_all({"text": text} for text in entries(release(package, version, "sdist") / file))
            store = Store.open(str(space.root))
            for mode, meaning in (("with the model", Searcher()), ("keywords only", None)):
                for measure, holds in outcomes(store, package, meaning):
                    row = (mode, "held out" if package in HELD_OUT else "tuned on", measure)
                    asked[row] += 1
                    right[row] += holds
    met = []
    for row in sorted(asked, reverse=True):
        mode, split, measure = row
        least = 0.70 if measure.startswith("silent") else 0.65 if mode == "with the model" else None
        name = f"{mode}, {split}: {measure} ({right[row]}/{asked[row]})"
        met.append(report(name, right[row] / asked[row], "", least=least))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
