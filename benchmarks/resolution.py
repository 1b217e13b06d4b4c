"""How long 1,000 anchors take to resolve after a large refactoring."""

import os
import random
import sys

from benchmarks.support import milliseconds, release, report, workspace
from pinlore_indexing.symbols import outline
from pinlore_memory import anchors
from pinlore_memory.store import Store

ANCHORS = 1000
MOST_SECONDS = 5
REFACTORINGS = (
    # Split into new modules, renamed and annotated throughout.
    ("werkzeug", "1.0.1", "3.0.0"),
    # Five years of a far larger code base as one commit: nearly every file differs.
    ("django", "3.2", "5.2"),
)


def processor_seconds() -> float:
    return sum(os.times()[:4])


def measure(package: str, old: str, new: str) -> bool:
    code = release(package, old)
    targets = [
        f"{file.relative_to(code).as_posix()}::{symbol.name}"
        for file in sorted(code.rglob("*.py"))
        for symbol in outline(file.name, file.read_text("utf-8")).symbols
        if symbol.kind in ("function", "method", "class")
    ]
    chosen = random.Random(1).sample(targets, ANCHORS)
    with workspace(code) as space:
        space.add_all({"text": f"Note {n}", "anchors": [target]} for n, target in enumerate(chosen))
        space.commit()
        space.use_code(release(package, new))
        store = Store.open(str(space.root))
        memories = store.memories()
        start = processor_seconds()
        cold = milliseconds(lambda: anchors.resolve(store, memories))
        spent = processor_seconds() - start
        warm = milliseconds(lambda: anchors.resolve(store, memories))
        gone = sum(each.resolved != each.target for each in anchors.resolve(store, memories).values())
    name = f"{package} {old} to {new}: {len(memories):,} anchors, {gone} not in place"
    met = report(name, cold / 1000, "s", most=MOST_SECONDS)
    report("  processor time, git included", spent, "s")
    report("  again, with nothing changed", warm, "ms")
    return met


if __name__ == "__main__":
    met = [measure(*refactoring) for refactoring in REFACTORINGS]
    sys.exit(not all(met))
