"""Parsing each version of a file once, for the search and for the anchors that are in place."""

import gc
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pinlore_indexing.sources import Sources
from pinlore_indexing.symbols import Outline, outline


class SharedSources(Sources):
    """Answers with the outlines that a search keeps anyway. It keeps no more of its own than `Sources`."""

    def __init__(self, root: str, buffers: Mapping[str, str]) -> None:
        super().__init__(root, buffers)
        self._kept: dict[tuple[str, str], Outline | None] = {}

    def keep(self, path: str, text: str) -> Outline | None:
        """The outline of any version of a file."""
        if (path, text) not in self._kept:
            self._kept[path, text] = outline(path, text)
        return self._kept[path, text]

    def has_kept(self, path: str) -> bool:
        """Whether a file is already parsed as it is now."""
        return (path, self.text(path)) in self._kept

    def _outline(self, path: str) -> Outline | None:
        text = self.text(path)
        return None if text is None else self._kept.get((path, text)) or outline(path, text)


@contextmanager
def collector_paused() -> Iterator[None]:
    """While outlines are made and kept, the cycle collector would only walk them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
