"""Conflict detection: how often it is right, and how its time grows.

The pairs are model-written and model-labelled. The rules were not tuned on those that are held out;
whoever fixes a miss among them should write new ones.
"""

import json
import sys
import time
from pathlib import Path

from benchmarks.org_scale import write_standards
from benchmarks.support import report, workspace
from pinlore_memory.conflicts.comparing import contradiction
from pinlore_memory.conflicts.finding import find_conflicts
from pinlore_memory.store import Store

PAIRS = [
    json.loads(line)
    for line in (Path(__file__).parent / "cases/conflicts.jsonl").read_text("utf-8").splitlines()
]


def seconds_for(count: int) -> float:
    with workspace() as space:
        write_standards(space.root, count)
        store = Store.open(str(space.root))
        started = time.process_time()
        find_conflicts(store)
        return time.process_time() - started


def main() -> None:
    met = []
    for held_out, split in ((False, "tuned on"), (True, "held out")):
        for conflicting, measure in ((True, "conflicts found"), (False, "false alarms")):
            pairs = [
                p for p in PAIRS if p["held_out"] == held_out and (p["label"] == "conflict") == conflicting
            ]
            flagged = sum(bool(contradiction(pair["a"], pair["b"])) for pair in pairs)
            least, most = (0.6, None) if conflicting else (None, 0.15)
            name = f"{split}: {measure} ({flagged}/{len(pairs)})"
            met.append(report(name, flagged / len(pairs), "", least=least, most=most))
    small, large = seconds_for(1000), seconds_for(10_000)
    report("all conflicts among 1,000 memories", small, "s")
    met.append(report("among 10,000, over that", large / small, "x", most=12))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
