"""How well consolidation tells lasting instructions from passing remarks."""

import json
import re
import sys
from pathlib import Path

from benchmarks.support import report, workspace
from pinlore_memory.project import Project

HELD_OUT = Path(__file__).with_name("cases") / "learning-held-out.jsonl"


def proposed_for(prompts: list[str]) -> str:
    with workspace() as space:
        journal = Project.find(str(space.root)).journal
        for number, prompt in enumerate(prompts):
            journal.append("prompt", session=f"task-{number}", text=prompt)
        candidates = json.loads(space.pinlore("dream", "--json"))["candidates"]
    return " ".join(candidate["text"].lower() for candidate in candidates)


def main() -> None:
    cases = [json.loads(line) for line in HELD_OUT.read_text("utf-8").splitlines()]
    proposed = proposed_for([case["prompt"] for case in cases])

    def mentioned(word: str | None) -> bool:
        return bool(word and re.search(rf"\b{re.escape(word)}\b", proposed))

    met = []
    for keep, name, least, most in ((True, "lasting", 0.8, None), (False, "passing", None, 0.1)):
        group = [case for case in cases if case["keep"] == keep]
        # A lasting instruction counts only if the task that came with it was left out.
        found = sum(mentioned(case["word"]) and not mentioned(case.get("noise")) for case in group)
        label = f"{name} remarks proposed ({found}/{len(group)})"
        met.append(report(label, found / len(group), "", least=least, most=most))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
