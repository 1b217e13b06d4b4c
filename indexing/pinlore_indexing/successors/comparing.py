"""Comparisons between two commits, or between a commit and the files as they are now."""

from collections.abc import Collection
from functools import cache

from pinlore_indexing.history import History
from pinlore_indexing.languages import language_of
from pinlore_indexing.successors.change import Change
from pinlore_indexing.successors.files import FileMatcher
from pinlore_indexing.successors.matching import Matcher
from pinlore_indexing.successors.sharing import SharedSources
from pinlore_indexing.successors.units import is_built, path_likeness

MOST_FILES = 3000
"""Of a change to more source files than this, only those nearest to the anchor's are compared."""

_FEW_FILES = 40


class Comparisons:
    """A commit of None stands for now: the work tree with its unsaved edits. Results are remembered."""

    def __init__(self, history: History, sources: SharedSources) -> None:
        self._history, self._sources = history, sources
        self.parse = sources.keep
        self.changed = cache(self._changed)
        self.files = cache(self._files)
        self._matcher = cache(self._new_matcher)
        self._source_files = cache(self._changed_source_files)
        self._text_now = cache(sources.text)

    def symbols(self, old: str, new: str | None, path: str) -> Matcher:
        """For following the symbols of `path`."""
        paths = self._source_files(old, new, is_built(path))
        if len(paths) > MOST_FILES:
            return self._matcher(old, new, _nearest(paths, path, 5 * _FEW_FILES))
        return self._matcher(old, new, paths)

    def symbols_near(self, old: str, path: str, hints: Collection[str]) -> Matcher:
        """As `symbols` up to now, but of many files only the few that mention one of the `hints`."""
        paths = self._source_files(old, None, is_built(path))
        if len(paths) > _FEW_FILES:
            hinted = (each for each in paths if any(hint in (self._text_now(each) or "") for hint in hints))
            paths = _nearest(frozenset(hinted) | {path}, path, _FEW_FILES)
        return self._matcher(old, None, paths)

    def differ(self, old: str, new: str | None) -> bool:
        """Whether any source file does."""
        return old != new and bool(self._source_files(old, new, True))

    def _changed(self, old: str, new: str | None) -> dict[str, str]:
        found = dict(self._history.changed(old, new) or {})
        if new is None:
            found |= {path: "M" if found.get(path, "M") in "MD" else "A" for path in self._sources.buffers}
        return {path: status for path, status in found.items() if self._sources.workspace.is_listed(path)}

    def _changed_source_files(self, old: str, new: str | None, with_built: bool) -> frozenset[str]:
        changed = self.changed(old, new)
        return frozenset(path for path in changed if language_of(path) and (with_built or not is_built(path)))

    def _new_matcher(self, old: str, new: str | None, paths: frozenset[str]) -> Matcher:
        history = self._history
        history.fetch((commit, path) for path in paths for commit in (old, new))
        before = {path: history.text(old, path) for path in paths}
        after = {path: history.text(new, path) if new else self._text_now(path) for path in paths}
        differing = [path for path in paths if before[path] != after[path]]
        old_texts, new_texts = ({p: text for p in differing if (text := side[p])} for side in (before, after))
        return Matcher(Change(old_texts, new_texts, self.parse))

    def _files(self, old: str, new: str | None, with_built: bool) -> FileMatcher:
        changed = self.changed(old, new)
        alike = sorted(path for path in changed if with_built or not is_built(path))
        removed, added = ([path for path in alike if changed[path] == status][:MOST_FILES] for status in "DA")
        history = self._history
        history.fetch([(old, path) for path in removed] + [(new, path) for path in added])
        read = self._sources.workspace.read_bytes
        before = {path: data for path in removed if (data := history.content(old, path)) is not None}
        after = {p: data for p in added if (data := history.content(new, p) if new else read(p)) is not None}
        return FileMatcher(before, after)


def _nearest(paths: frozenset[str], path: str, count: int) -> frozenset[str]:
    if len(paths) <= count:
        return paths
    return frozenset(sorted(paths, key=lambda other: (-path_likeness(path, other), other))[:count])
