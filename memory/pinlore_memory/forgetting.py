"""Removing a memory's text from every copy that Pinlore made."""

import json
import os
import re
from collections.abc import Callable
from typing import NamedTuple

from pinlore_indexing import disk, git
from pinlore_indexing.errors import PinloreError
from pinlore_memory import agents_block, lifecycle, writing
from pinlore_memory.model import EVERYTHING, RELATIONS, Memory
from pinlore_memory.project import Project
from pinlore_memory.recall import indexing
from pinlore_memory.store import Store

Scrub = Callable[[str], str]

_MARK = "[forgotten]"
_SHORTEST_PHRASE = 12
_LARGEST_STATE = 4 * 2**20
# Records and journals are rewritten with care; the sandbox keeps the user's own files, not Pinlore's copies.
_NOT_STATE = ("task", "journal", "audit", "cache", "sandbox", "forgotten")


class Forgotten(NamedTuple):
    ids: list[str]
    """The memory, and the candidates that came from it."""
    path: str | None
    """Its record from the root, if git may know it."""
    commits: list[str]
    """The commits that still have it."""
    remains: list[str]
    """Other places that still have it, each as a sentence with the remedy."""


def forget(store: Store, memory: Memory) -> Forgotten:
    writing.refuse_read_only(memory)
    project = store.project
    doomed = _with_derived(store, memory)
    scrub = _scrubber(doomed)
    ids = list(dict.fromkeys(each.id for each in doomed))
    disk.write_atomically(lifecycle.tombstone(project, memory.text), b"")
    for each in reversed(doomed):
        writing.delete(store, each)
    remains = []
    for reader in [store, *map(Store, _other_readers(project, memory))]:
        remains += _purge(reader, ids, scrub)
        remains += [
            f"{same.file} says the same. Forget it there too, or merge this removal."
            for same in reader.with_text(memory.text)
        ]
    project.audit.append("forgot", id=memory.id, kind=memory.kind, by=project.person)
    if memory.imported_from:
        remains.append(f"It was imported from {memory.imported_from}, which is yours to edit.")
    path = project.relative(memory.file) if memory.layer == "project" and project.repository else None
    commits = path and git.output(project.root, "log", "--all", "--format=%h", "--", f":(literal){path}")
    if path and git.output(project.root, "ls-files", "--", f":(literal){path}"):
        remains.append("Git's index has the record until you commit its removal.")
    return Forgotten(ids, path, (commits or "").split(), list(dict.fromkeys(remains)))


def _with_derived(store: Store, memory: Memory) -> list[Memory]:
    found = store.with_text(memory.text)
    for relation in ("derived_from", "corrects", "disputes"):
        found += store.related(relation, [memory.id])
    unconfirmed = [m for m in found if m.layer == "task" and (m.status == "candidate" or m.rejected)]
    return list({each.file: each for each in [memory, *unconfirmed]}.values())


def _scrubber(memories: list[Memory]) -> Scrub:
    """Finds the texts, their sentences and the words that they were drawn from, in any case or spacing."""
    phrases = {memory.text for memory in memories}
    for memory in memories:
        parts = re.split(r"(?<=[.!?;])\s+|\n", memory.text)
        parts += [quote for line in memory.evidence for quote in re.findall(r"“(.+)”", line)]
        phrases |= {part for part in parts if len(part) >= _SHORTEST_PHRASE and " " in part.strip()}
    spellings = [re.findall(r"\w+", phrase) for phrase in sorted(phrases, key=len, reverse=True)]
    options = [r"\W+".join(words) for words in spellings if words] or [re.escape(memories[0].text)]
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(options)})(?!\w)", re.IGNORECASE)
    return lambda text: pattern.sub(_MARK, text)


def _other_readers(project: Project, memory: Memory) -> list[Project]:
    """The other worktrees and, for a memory of the user's, the other projects that have read it."""
    listing = git.output(project.root, "worktree", "list", "--porcelain") if project.repository else None
    roots = [line[9:] for line in (listing or "").split("\n") if line.startswith("worktree ")]
    if memory.file.startswith(project.user_dir):
        roots += project.registered_roots()
    others = {found.root: found for found in map(Project.find, filter(os.path.isdir, roots))}
    return [other for root, other in others.items() if root != project.root and other.in_use]


def _purge(store: Store, ids: list[str], scrub: Scrub) -> list[str]:
    """Returns what could not be removed."""
    project, failures = store.project, []
    for other in store.memories(EVERYTHING, org=False):
        if _without(other, ids, scrub) != other:
            writing.update(store, other, lambda current: _without(current, ids, scrub))
    project.journal.scrub(scrub)
    project.audit.scrub(scrub)
    _scrub_state(project, scrub)
    store.local.purge()
    if store.local.is_stand_in:
        failures.append(f"{store.local.path} could not be rewritten. Delete it; it is rebuilt.")
    indexing.purge(store, ids)
    try:
        agents_block.refresh(store)
    except PinloreError as error:
        failures.append(str(error))
    return failures


def _without(memory: Memory, ids: list[str], scrub: Scrub) -> Memory:
    """Another memory without its quotations of the forgotten one. What a person wrote stays."""
    drafted = memory.kind == "handoff" or memory.status == "candidate" or memory.rejected
    links = {name: tuple(id for id in getattr(memory, name) if id not in ids) for name in RELATIONS}
    text = scrub(memory.text) if drafted else memory.text
    return memory._replace(text=text, evidence=tuple(map(scrub, memory.evidence)), **links)  # type: ignore[arg-type]


def _scrub_state(project: Project, scrub: Scrub) -> None:
    """Remove the short-lived files, such as a pending approval, that quote it."""
    for folder, inner, names in os.walk(project.private_dir):
        if folder == project.private_dir:
            inner[:] = [name for name in inner if name not in _NOT_STATE]
        for file in (
            os.path.join(folder, name) for name in names if name != "id" and not name.endswith(".lock")
        ):
            try:
                text = disk.read_text(file, _LARGEST_STATE)
                text = json.dumps(json.loads(text), ensure_ascii=False).replace("\\n", " ")
            except (OSError, disk.UnreadableFile):
                continue
            except ValueError:
                pass
            if scrub(text) != text:
                disk.remove(file)
