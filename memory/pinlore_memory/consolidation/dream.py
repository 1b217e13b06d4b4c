"""Consolidation: one pass over the journal that proposes what is worth keeping."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from filelock import FileLock, Timeout

from pinlore_indexing.errors import PinloreError
from pinlore_memory import handoffs
from pinlore_memory.consolidation import state
from pinlore_memory.consolidation.drafts import draft_from
from pinlore_memory.consolidation.instructions import instructions_in
from pinlore_memory.consolidation.lessons import command_lessons, undone_edits
from pinlore_memory.consolidation.rewording import Reworder
from pinlore_memory.consolidation.sessions import Session, sessions_in
from pinlore_memory.model import EVERYTHING, Conflict, Memory
from pinlore_memory.proposing.filing import Filed, Filer, conflicts_of
from pinlore_memory.proposing.proposal import Proposal
from pinlore_memory.proposing.wording import looks_injected
from pinlore_memory.secrets import redact
from pinlore_memory.store import Store

_CONTEXT_SECONDS = 86400
"""How far behind the cursor to read, so that a success is seen together with the failure before it."""
_WAIT_SECONDS = 120


class Dream(NamedTuple):
    events: int = 0
    filed: tuple[Filed, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    """Those that involve a new candidate."""
    drafted: tuple[Memory, ...] = ()
    retired: tuple[Memory, ...] = ()
    warning: str = ""

    @property
    def added(self) -> list[Memory]:
        return [each.memory for each in self.filed if each.result == "added" and each.memory]


def dream(store: Store, *, preview: bool = False) -> Dream:
    """Consolidate what the journal has gained. A failure is kept for `doctor`, and raised; nothing is skipped."""
    project = store.project
    if not project.in_use:
        return Dream()
    if preview:
        return _consolidate(store, state.load(project).cursor, preview=True)[0]
    try:
        with FileLock(os.path.join(project.private_dir, "dream.lock"), timeout=_WAIT_SECONDS):
            return _recorded_run(store)
    except Timeout:
        raise PinloreError(
            "Another consolidation is still running. Try again when it has finished."
        ) from None
    except OSError as error:
        raise PinloreError(
            f"Cannot consolidate in {project.private_dir} ({error.strerror}). Check it."
        ) from error


def _recorded_run(store: Store) -> Dream:
    project = store.project
    begun = state.load(project)._replace(started=time.time(), failure="")
    state.save(project, begun)
    try:
        store.refresh()
        result, cursor = _consolidate(store, begun.cursor, preview=False)
    except Exception as error:
        cause = redact(str(error) if isinstance(error, PinloreError) else f"{type(error).__name__}: {error}")
        project.audit.append("dream", failure=type(error).__name__)
        state.save(project, begun._replace(finished=time.time(), failure=cause[:300]))
        raise
    state.save(
        project, state.State(cursor, begun.started, time.time(), len(result.added), "", result.warning)
    )
    project.audit.append("dream", events=result.events, ids=[memory.id for memory in result.added])
    project.journal.prune()
    return result


def _consolidate(store: Store, cursor: float, *, preview: bool) -> tuple[Dream, float]:
    cursor = min(cursor, time.time())  # The clock may have been set back.
    everything = sessions_in(store.project.journal.read(cursor - _CONTEXT_SECONDS))
    sessions = [session for session in everything if any(event.time > cursor for event in session.events)]
    times = [event.time for session in sessions for event in session.events if event.time > cursor]
    reworder = Reworder(store.project.settings)
    with closing(Filer(store, by="consolidation", preview=preview)) as filer:
        filed = tuple(
            filer.file(proposal, reword=None if preview else reworder.reword)
            for session in sessions
            for proposal in _proposals(store, session, cursor)
        )
    result = Dream(len(times), filed, warning=reworder.warning)
    if not preview:
        result = result._replace(
            conflicts=conflicts_of(store, result.added),
            drafted=tuple(filter(None, (draft_from(store, session) for session in sessions))),
            retired=tuple(handoffs.retire_finished(store)),
        )
    return result, max(times, default=cursor)


def _proposals(store: Store, session: Session, since: float) -> Iterator[Proposal]:
    client = session.client or "an assistant"
    for event in session.named("prompt"):
        if event.time > since:
            day = time.strftime("%Y-%m-%d", time.localtime(event.time))
            # One sentence that tries to take over taints the others that came with it.
            tainted = looks_injected(event.text)
            for found in instructions_in(_without_delivered(store, event.text)):
                yield Proposal(
                    found.text,
                    found.kind,
                    f"{store.project.person}, in a prompt to {client}",
                    found.confidence,
                    evidence=(f"Said on {day} in session {session.id[:8]}: “{found.said}”",),
                    suspect=tainted,
                )
    yield from command_lessons(session, since, f"commands run by {client}")
    yield from undone_edits(session, since, f"edits made by {client}")


def _without_delivered(store: Store, prompt: str) -> str:
    """A line with a memory's id is Pinlore's own text coming back, which is no evidence for itself."""
    words = set(re.findall(r"\b[a-z][a-z0-9]{7}\b", prompt))
    for memory in store.by_ids(words, EVERYTHING).values() if words else ():
        prompt = re.sub(rf"(?m)^.*\b{memory.id}\b.*$", "", prompt).replace(memory.text, "")
    return prompt
