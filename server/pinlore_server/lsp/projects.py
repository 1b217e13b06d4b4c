"""A project that the editor has open: its threads, and what wakes them."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from pinlore_indexing.symbol_index import SymbolIndex
from pinlore_indexing.uses.resolver import Resolver, Use
from pinlore_indexing.workspace import EXCLUSIONS, Workspace
from pinlore_memory import anchors, dates, records
from pinlore_memory.catalog import stamp_of
from pinlore_memory.model import split_target
from pinlore_memory.project import Project
from pinlore_memory.recall.search import Meaning
from pinlore_memory.store import Store
from pinlore_server.companion import Companion
from pinlore_server.lsp import uris
from pinlore_server.lsp.analyst import JUDGING, LOADING, PLACING, Analyst
from pinlore_server.lsp.documents import Document
from pinlore_server.lsp.drafts import Drafts
from pinlore_server.lsp.editor import Editor
from pinlore_server.lsp.watching import Watcher
from pinlore_server.lsp.worker import Worker

_FIRST_PATIENCE = 1.0
"""Seconds from opening a project during which a hover waits for its memories."""
_EDIT_PATIENCE = 0.1
"""Seconds from an edit during which a hover waits for the notes to follow it."""
_MOST_SEARCHES = 4
_LOOK_EVERY = 0.05
_SURVEY_DELAY = 0.2
_SURVEY_EVERY = 30.0
"""Files that hold no pinned code are not watched, so the index catches up while the editor is in use."""


class OpenProject:
    def __init__(self, project: Project, editor: Editor) -> None:
        """Returns at once: the store is opened on the analyst's thread."""
        self.project, self.editor = project, editor
        self.analyst = Analyst(project, editor, self._after_refresh)
        self.drafts = Drafts(project, editor)
        self.companion = Companion(project.root, on_state=self._on_job)
        self.uses = Resolver(project.root)
        self.index: SymbolIndex | None = None
        """None until it is complete: in half an index, a name can seem unique."""
        self._index_file = ""
        self._wants_index = False
        self._surveyor = Worker("surveyor", editor.failed)
        self._watcher = Watcher(self._on_change)
        self._changing = threading.Lock()
        self._searches = threading.Semaphore(_MOST_SEARCHES)
        self._patient_until = time.monotonic() + _FIRST_PATIENCE
        self._looked_at = self._surveyed_at = time.monotonic()
        self._stamps = self._take_stamps()
        self.analyst.refresh()
        self.companion.start()

    @property
    def store(self) -> Store:
        return self.analyst.store

    def use_at(self, document: Document, line: int, column: int) -> Use | None:
        path, outline, documents = document.path, document.outline, self.analyst.code_documents
        if not (path and outline):
            return None
        find = partial(
            self.uses.at,
            path,
            outline,
            line,
            column,
            lambda each: documents[each].outline if each in documents else None,
        )
        return find() or (find() if self.index is None and self.wait_for_index() else None)

    def is_record(self, file: str) -> bool:
        folders = [self.project.memories_dir, self.project.task_dir, self.drafts.folder, self.project.home]
        return records.is_record_name(os.path.basename(file)) and any(
            uris.is_within(file, f) for f in folders
        )

    def code_path(self, file: str) -> str | None:
        """A file's path from the root; None for one outside, and for Pinlore's own and git's."""
        path = self.project.relative(file)
        is_own = not path or path.partition("/")[0] in (".git", ".pinlore") or self.is_record(file)
        return None if is_own else path

    def read(self, uri: str) -> Document | None:
        """A file as the editor has it, or else as it is on disk; None if it is not one of the project's."""
        file = uris.file_of(uri) or ""
        if document := self.analyst.documents.get(file):
            return document
        if not (os.path.isfile(file) and (path := self.code_path(file))):
            return None
        return Document(uri, file, path, Workspace(self.project.root).read(path) or "", self.editor.encoding)

    def read_path(self, path: str) -> Document | None:
        return self.read(self.editor.uri(os.path.normpath(os.path.join(self.project.root, path))))

    def put(self, document: Document) -> None:
        is_new = document.file not in self.analyst.documents
        if is_new:
            self._looked_at = 0
        self.touch()
        self.analyst.put(document)
        if is_new and document.path:
            self._surveyor.submit(("prepare", document.file), lambda: self._prepare(document), rank=2)
        elif is_new and self.is_record(document.file):
            self.drafts.adopt(document.file)
            self.want_index()
        self._be_patient()

    def saved(self, file: str) -> None:
        document = self.analyst.documents.get(file)
        self._on_change({"code"} if document and document.path else {"store", "drafts"})

    def remove(self, file: str) -> None:
        self.analyst.remove(file)
        if self.drafts.holds(file):
            self.analyst.worker.submit(
                ("draft", file), lambda: self._take_drafts(finished=file), rank=LOADING
            )

    def touch(self) -> None:
        """Note that the user is active, and catch up with what the watcher has yet to report."""
        now = time.monotonic()
        if now - self._looked_at < _LOOK_EVERY:
            return
        self._looked_at = now
        self._watcher.touch()
        self.companion.touch()
        if (stamps := self._take_stamps()) != self._stamps:
            self._stamps = stamps
            self.analyst.refresh()
            self._be_patient()
        elif now - self._surveyed_at > _SURVEY_EVERY:
            self._survey_soon()

    def catch_up(self, stage: int = PLACING) -> None:
        """Wait for an edit to be taken in, but only just after it: slow work never holds up a hover."""
        self.touch()
        self.analyst.worker.wait(stage, self._patient_until - time.monotonic())

    def settle(self, seconds: float = 5.0, stage: int = JUDGING) -> None:
        """Wait for everything that has happened to be taken in. Not for the thread that reads messages."""
        self._looked_at = 0
        self.touch()
        self.analyst.worker.wait(stage, seconds)

    @contextmanager
    def changing(self) -> Iterator[Store]:
        """For a command, which starts from the files as they are, and whose effect shows once it returns."""
        with self._changing:
            self.store.refresh()
            try:
                yield self.store
            finally:
                self.analyst.refresh()
                self.settle()

    @contextmanager
    def searching(self) -> Iterator[Meaning]:
        """Only so many searches wait for the model, so that a slow download cannot take every thread."""
        if not self._searches.acquire(blocking=False):
            yield self.companion.meaning
            return
        try:
            yield self.companion.searcher
        finally:
            self._searches.release()

    def want_index(self) -> None:
        if not self._wants_index:
            self._wants_index = True
            self._survey_soon(0)

    def wait_for_index(self, seconds: float | None = None) -> SymbolIndex | None:
        if self.index is None:
            self._surveyor.wait(0, self._patient_until - time.monotonic() if seconds is None else seconds)
        return self.index

    def close(self) -> None:
        for part in (self._watcher, self._surveyor, self.companion):
            part.close()
        if self._changing.acquire(timeout=1):  # Let a command finish.
            self._changing.release()
        if self.drafts.files:
            self.analyst.worker.submit("finish", lambda: self.drafts.finish(self.store, self.analyst.buffers))
            self.analyst.worker.wait(LOADING, 1)
        self.analyst.close()

    def _be_patient(self) -> None:
        self._patient_until = max(self._patient_until, time.monotonic() + _EDIT_PATIENCE)

    def _take_stamps(self) -> list[str]:
        project = self.project
        paths = [project.memories_dir, project.task_dir, project.user_dir, *self._git_files()[:2]]
        return [dates.today(), *map(stamp_of, paths)]

    def _git_files(self) -> list[str]:
        """Those that change when HEAD moves."""
        if not (repository := self.project.repository):
            return []
        own = [os.path.join(repository.git_dir, *name) for name in (["HEAD"], ["logs", "HEAD"], ["reftable"])]
        return [*own, os.path.join(repository.common_dir, "packed-refs")]

    def _on_change(self, topics: set[str]) -> None:
        if "drafts" in topics and self.drafts.files:
            self.analyst.worker.submit("drafts", self._take_drafts, rank=LOADING)
        if "store" in topics:
            self._stamps = self._take_stamps()
            self.analyst.refresh()
            self.companion.touch()
        if "code" in topics:
            self._survey_soon()
        if "activity" in topics:
            self._surveyor.submit(
                "activity", lambda: self.editor.changed(self.project.root), rank=1, delay=0.5
            )

    def _on_job(self, job: str, state: str, reason: str) -> None:
        if state == "failed":
            self.editor.warn_once(f"background {job} failed. {reason}")
        elif state == "done":
            self.analyst.refresh()
        self.editor.changed(self.project.root)

    def _take_drafts(self, finished: str | None = None) -> None:
        self.analyst.refusals = self.drafts.take_in(self.store, self.analyst.buffers)
        if finished:
            self.drafts.finish(self.store, self.analyst.buffers, finished)
        self.analyst.refresh()

    def _after_refresh(self) -> None:
        self._survey_soon(_SURVEY_DELAY if self.index else 0)

    def _survey_soon(self, delay: float = _SURVEY_DELAY) -> None:
        self._surveyed_at = time.monotonic()
        self._surveyor.submit("survey", self._survey, delay=delay)

    def _survey(self) -> None:
        """The slow work on the whole project: its index, and where each anchor's code is on disk."""
        self._surveyor.submit("watch", self._watch, rank=1)
        self._surveyor.submit("gate", self._check_gate, rank=1)
        memories = self.analyst.pins.memories
        if self._wants_index or any(anchor.symbol for anchor in self.analyst.pins.placements):
            self._refresh_index()
        if memories:
            self.analyst.adopt(anchors.resolve(self.store, memories))

    def _refresh_index(self) -> None:
        file = self.project.cache_file("symbols.db")
        index = (
            self.index if self.index and file == self._index_file else SymbolIndex(self.project.root, file)
        )
        with self.editor.progress("Pinlore: indexing symbols") as progress:
            index.refresh(progress.report, lambda: progress.is_cancelled() or self._surveyor.closed)
            if not progress.is_cancelled():
                self.uses.use_index(index)
                self.index, self._index_file = index, file

    def _prepare(self, document: Document) -> None:
        if self.analyst.pins.placements and document.path and document.outline:
            self.uses.prepare(document.path, document.outline)

    def _check_gate(self) -> None:
        from pinlore_server.install.health import gate_problem

        if problem := gate_problem(self.project):
            self.editor.warn_once(problem)

    def _watch(self) -> None:
        project, root = self.project, self.project.root
        store = [
            *(folder.path for folder in self.store.local.folders),
            *(row[0] for row in self.store.local.query("SELECT path FROM folders")),
            *(os.path.join(folder, "config.toml") for folder in (project.shared_dir, project.home)),
            os.path.join(project.private_dir, "id"),
            os.path.join(project.home, "org"),
            *(catalog.path for catalog in self.store.org.values()),
            os.path.normpath(os.path.join(root, EXCLUSIONS)),
            *self._git_files(),
        ]
        activity = [project.audit.folder, os.path.join(project.private_dir, "approvals")]
        placements = self.analyst.pins.placements.values()
        paths = {split_target(t)[0] for each in placements for t in (each.target, each.resolved) if t}
        code = [os.path.normpath(os.path.join(root, path)) for path in sorted(paths)]
        code.insert(0, os.path.join(project.cache_dir, "symbols.db"))  # In case it is damaged or removed.
        topics = {"store": store, "drafts": [self.drafts.folder], "activity": activity, "code": code}
        self._watcher.watch({path: topic for topic, watched in topics.items() for path in watched})
