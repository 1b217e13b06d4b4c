"""A held run as a diff in git's format."""

import difflib
import os
from collections.abc import Iterator

from pinlore_guard.sandbox import contents
from pinlore_guard.sandbox.entries import Entry
from pinlore_guard.sandbox.overlay import Step
from pinlore_guard.sandbox.runs import Run

_LARGEST_SHOWN = 2 * 1024 * 1024


def patch(root: str, run: Run, steps: list[Step]) -> Iterator[str]:
    """Its lines, each with its line end. Bytes that are not UTF-8 are kept as surrogates."""
    for number, step in contents.file_steps(steps):
        old, new = (_quoted(f"{side}/{step.path}") for side in "ab")
        yield f"diff --git {old} {new}\n"
        yield from _modes(step)
        before, after = (data or b"" for data in contents.sides(root, run, number, step))
        old, new = old if step.before else "/dev/null", new if step.after else "/dev/null"
        if before == after:
            continue
        if any(b"\0" in data or len(data) > _LARGEST_SHOWN for data in (before, after)):
            yield f"Binary files {old} and {new} differ\n"
            continue
        for line in difflib.unified_diff(_lines(before), _lines(after), old, new):
            yield from [line] if line.endswith("\n") else [line + "\n", "\\ No newline at end of file\n"]


def _modes(step: Step) -> list[str]:
    old, new = (entry and _mode(entry) for entry in (step.before, step.after))
    if old and new:
        return [f"old mode {old}\n", f"new mode {new}\n"] if old != new else []
    return [f"new file mode {new}\n" if new else f"deleted file mode {old}\n"]


def _mode(entry: Entry) -> str:
    return "120000" if entry.is_link else f"{entry.mode:06o}"


def _lines(data: bytes) -> list[str]:
    *whole, rest = data.decode(errors="surrogateescape").split("\n")
    return [line + "\n" for line in whole] + [rest] * bool(rest)


def _quoted(path: str) -> str:
    """As git quotes a name, so that no name can pose as a line of the diff."""
    if path.isprintable() and '"' not in path and "\\" not in path:
        return path
    plain = {byte for byte in range(32, 127) if byte not in b'"\\'}
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'
