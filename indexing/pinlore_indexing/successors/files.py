"""Where a file or a folder went."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import pairwise

from pinlore_indexing.successors.matching import ENOUGH, MARGIN, Trace
from pinlore_indexing.successors.units import WORD, overlap, path_likeness

_CANDIDATES = 200
_COMPARED_BYTES = 200_000


class FileMatcher:
    """Over the contents of the files that a change removed and added."""

    def __init__(self, removed: Mapping[str, bytes], added: Mapping[str, bytes]) -> None:
        self._removed, self._added = removed, added
        self._pairs = cache(_pairs)
        self._by_content: dict[bytes, list[str]] = {}
        for path, content in added.items():
            self._by_content.setdefault(content, []).append(path)

    def trace(self, path: str) -> Trace:
        if path not in self._removed:
            return Trace()
        candidates = self._by_content.get(self._removed[path]) or self._added
        ranked = sorted(((self._score(path, new), new) for new in _nearest(path, candidates)), reverse=True)
        (score, best), (second, _) = [*ranked, (0.0, ""), (0.0, "")][:2]
        if score >= ENOUGH and score - second >= MARGIN / 2:
            rivals = _nearest(best, self._removed.keys() - {path})[:20]
            if all(self._score(rival, best) < score for rival in rivals):
                return Trace(best)
        return Trace(None, tuple(new for score, new in ranked[:3] if score >= ENOUGH / 2))

    def _score(self, old: str, new: str) -> float:
        """Two thirds of the content is enough by itself, and a third under the same name."""
        before, after = self._removed[old], self._added[new]
        content = 1.0 if before == after else overlap(self._pairs(before), self._pairs(after))
        return (1.2 if before.strip() else 0.4) * content + 0.55 * path_likeness(old, new)


def trace_folder(folder: str, removed: Iterable[str], added: Iterable[str]) -> Trace:
    """The folder in which most of its files turn up, under the names that they had in it."""
    inside = {path.removeprefix(folder) for path in removed if path.startswith(folder + "/")}
    votes = Counter(
        path[:at] for path in added for at, letter in enumerate(path) if letter == "/" and path[at:] in inside
    )
    ranked = votes.most_common(3)
    (best, count), (_, second) = [*ranked, ("", 0), ("", 0)][:2]
    if 2 * count > len(inside) and count > second and not all("__init__" in name for name in inside):
        return Trace(best)
    return Trace(None, tuple(name for name, _ in ranked))


def _nearest(path: str, others: Iterable[str]) -> list[str]:
    return sorted(others, key=lambda other: (-path_likeness(path, other), other))[:_CANDIDATES]


def _pairs(content: bytes) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(WORD.findall(content[:_COMPARED_BYTES].decode(errors="replace"))))
