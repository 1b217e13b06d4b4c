"""A server's input, with a limit on the size of one message."""

import io
import logging
from typing import BinaryIO

LARGEST_MESSAGE = 32 * 2**20
_DROPPED = b"dropped\n"
"""Stands in for such a message. It is not JSON, so the protocol's library passes over it."""
_PIECE = 2**20

logger = logging.getLogger(__name__)


class Bounded:
    """Skips a message that is too large, such as a huge file that an editor opens, and goes on."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def read(self, size: int) -> bytes:
        if size <= LARGEST_MESSAGE:
            return self._stream.read(size)
        while size and (piece := self._stream.read(min(size, _PIECE))):
            size -= len(piece)
        return _dropped()

    def readline(self) -> bytes:
        line = self._stream.readline(LARGEST_MESSAGE + 1)
        if len(line) <= LARGEST_MESSAGE:
            return line
        while line and not line.endswith(b"\n"):
            line = self._stream.readline(_PIECE)
        return _dropped()


class BoundedLines(io.StringIO):
    """The same, for a protocol with one message on each line of text."""

    def __init__(self, stream: BinaryIO) -> None:
        super().__init__()
        self._bounded = Bounded(stream)

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return self._bounded.readline().decode(errors="replace")


def _dropped() -> bytes:
    logger.warning("A message over the limit of %d MB was dropped.", LARGEST_MESSAGE // 2**20)
    return _DROPPED
