"""The code that a tool call reads or changes, in a form that the ledger can keep until the call has run."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pinlore_guard.gate.actions import EditFile
from pinlore_guard.shell.plan import Plan
from pinlore_indexing.workspace import Workspace
from pinlore_memory.context import focus, selection
from pinlore_memory.context.focus import Focus
from pinlore_memory.store import Store
from pinlore_server.hooks.events import Event
from pinlore_server.hooks.ledger import digest

if TYPE_CHECKING:
    from pinlore_guard.findings import Change

Reads = dict[str, list[tuple[int | None, int | None]]]
"""For each file, the ranges of lines that are shown."""
Edits = dict[str, tuple[str | None, Sequence[str] | None]]
"""For each file, the hash of its text before and the symbols that are touched, where these are known."""

_MOST_FILES = 20


def reads(store: Store, event: Event, plans: Sequence[Plan]) -> Reads:
    found: Reads = {}
    for plan in plans:
        for read in plan.reads[:_MOST_FILES]:
            lines = (read.first, read.last) if plan.commands else event.lines
            if lines and (path := _listed(store, read.path)):
                found.setdefault(path, []).append(lines)
    return found


def expected_edits(store: Store, plans: Sequence[Plan], changes: "Sequence[Change]") -> Edits:
    """Before the tool runs, from the changes that the gate could work out."""
    known = {change.path: change for change in changes}
    return {
        path: (_hash(known[path].before), focus.on_change(*known[path]).symbols)
        if path in known
        else (hash_now(store, path), None)
        for path in _written(store, plans)
    }


def past_edits(store: Store, event: Event, plans: Sequence[Plan]) -> Edits:
    """After a tool that no hook saw coming. Only a replacement can be worked backwards."""
    edits: Edits = dict.fromkeys(_written(store, plans), (None, None))
    for action in event.actions:
        if isinstance(action, EditFile) and (path := _listed(store, action.path)):
            before = after = (Workspace(store.project.root).read(path) or "").replace("\r\n", "\n")
            for old, new, everywhere in reversed(action.replacements):
                before = before.replace(new, old, -1 if everywhere else 1) if new else before
            edits[path] = (None, None)
            if before != after:
                edits[path] = (_hash(before), focus.on_change(path, before, after).symbols)
    return edits


def focuses(store: Store, edits: Edits, shown: Reads) -> list[Focus]:
    """A file that is read is parsed only if a part of it is shown, and something is pinned to its symbols."""
    found = [Focus(path, None if symbols is None else tuple(symbols)) for path, (_, symbols) in edits.items()]
    for path, ranges in shown.items():
        is_whole = any(focus.Lines(path, *each).is_whole for each in ranges)
        if is_whole or not selection.has_pinned_symbols(store, path):
            found.append(Focus(path))
        else:
            found.append(focus.on_lines(path, Workspace(store.project.root).read(path), ranges))
    return found


def hash_now(store: Store, path: str) -> str:
    return _hash(Workspace(store.project.root).read(path))


def _hash(text: str | None) -> str:
    return "absent" if text is None else digest(text.replace("\r\n", "\n"))


def _written(store: Store, plans: Sequence[Plan]) -> list[str]:
    paths = [path for plan in plans for path in plan.written]
    return list(filter(None, (_listed(store, path) for path in paths[:_MOST_FILES])))


def _listed(store: Store, path: str) -> str | None:
    """The path from the root, unless it is outside, excluded or Pinlore's own."""
    relative = store.project.relative(path)
    is_listed = relative and relative.isprintable() and Workspace(store.project.root).is_listed(relative)
    return relative if is_listed else None
