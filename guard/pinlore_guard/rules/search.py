"""Finding nodes without walking a whole tree."""

from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from pinlore_indexing.symbols import Outline, Span


class Match(NamedTuple):
    """One occurrence of something that a rule forbids."""

    subject: str
    """The name, module or pattern, as the rule has it."""
    code: bytes
    """The same for two occurrences that differ only in layout."""
    span: Span


def nodes_mentioning(outline: Outline, kinds: Container[str], words: Iterable[str]) -> Iterator[Node]:
    """The nodes of some kinds whose text holds one of the words, in the order of the source."""
    offsets = sorted(at for word in set(words) for at in _occurrences(outline.source, word.encode()))
    pending = [outline.tree.root_node]
    while pending:
        node = pending.pop()
        index = bisect_left(offsets, node.start_byte)
        if index < len(offsets) and offsets[index] < node.end_byte:
            if node.type in kinds:
                yield node
            pending += reversed(node.named_children)


def _occurrences(source: bytes, word: bytes) -> Iterator[int]:
    at = source.find(word) if word else -1
    while at >= 0:
        yield at
        at = source.find(word, at + len(word))
