"""Redacting a command's output on its way to an assistant."""

from collections.abc import Callable, Iterable

from pinlore_memory.secrets import redact

_MOST_HELD = 64 * 1024
_SHORTEST_SECRET = 6


class Screen:
    """A sink that passes on whole lines, redacted, so that no secret slips through in two halves."""

    def __init__(self, sink: Callable[[bytes], None], known: Iterable[str]) -> None:
        self._sink = sink
        lines = {line for value in known for line in value.splitlines() if len(line) >= _SHORTEST_SECRET}
        self._known = sorted(lines, key=len, reverse=True)
        self._held = b""

    def __call__(self, data: bytes) -> None:
        self._held += data
        end = self._safe_end() if data else len(self._held)
        ready, self._held = self._held[:end], self._held[end:]
        if ready:
            text = ready.decode(errors="surrogateescape")
            for secret in self._known:
                text = text.replace(secret, "[redacted]")
            self._sink(redact(text).encode(errors="surrogateescape"))

    def _safe_end(self) -> int:
        held = self._held
        end = max(held.rfind(b"\n"), held.rfind(b"\r")) + 1
        if len(held) - end > _MOST_HELD:  # An endless line is cut between words if it has any.
            end = held.rfind(b" ", len(held) - _MOST_HELD) + 1 or len(held)
        key = held.rfind(b"-----BEGIN ", 0, end)
        if key >= 0 and held.find(b"-----END ", key, end) < 0 and len(held) - key <= _MOST_HELD:
            return key
        return end


class Transcript:
    """A sink that keeps the start and the end of a long output."""

    def __init__(self, most: int) -> None:
        self._head_size, self._tail_size = most // 4, most - most // 4
        self._head = self._tail = b""
        self._total = 0

    def __call__(self, data: bytes) -> None:
        room = self._head_size - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-self._tail_size :]
        self._total += len(data)

    def text(self) -> str:
        missing = self._total - len(self._head) - len(self._tail)
        gap = f"\n[{missing:,} bytes left out]\n".encode() if missing else b""
        return (self._head + gap + self._tail).decode(errors="replace")
