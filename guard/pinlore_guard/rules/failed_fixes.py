"""Failed fixes: noticing that an edit brings back a change that a pitfall warns against.

A change is known by the runs of three words that it adds to a file and takes from it. An edit repeats
it if it adds and takes most of the same runs, with the names of local variables either kept or renamed.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from pinlore_guard.findings import OPAQUE, Change, Finding
from pinlore_guard.rules import fragments
from pinlore_guard.rules.fragments import Word
from pinlore_guard.rules.model import Rule
from pinlore_guard.rules.versions import line_span
from pinlore_indexing.languages import language_of
from pinlore_indexing.patches import Hunk, parse_unified
from pinlore_indexing.symbols import Span, source_bytes

Run = tuple[str, ...]

_RUN = 3
_ENOUGH = 0.8
"""The share of a change that has to come back."""
_SELF_SUFFICIENT = 6
"""With this many runs of its own, a change is known without the lines around it."""
_DISTINCTIVE = 20
"""With this many, it is known in any file."""
_MAIN_SHARE = 0.25
"""A smaller part of a change counts alone only if it is distinctive."""
_NEARBY = 30
"""Lines within which a name that was not renamed would still be found."""


class _Side(NamedTuple):
    """A hunk before or after."""

    words: list[Word]
    changed: frozenset[int]
    """The lines that are not context."""


class _Piece(NamedTuple):
    """Part of a failed change that may come back by itself: one file's hunks, or one of them."""

    added: Counter[Run]
    removed: Counter[Run]
    names: frozenset[str]
    """What may be local variables on its new lines."""

    @property
    def size(self) -> int:
        return max(len(self.added), len(self.removed))


def repeats(rule: Rule, changes: Sequence[Change]) -> Iterator[Finding]:
    memory = rule.memory
    files = _files(memory.failed_change or "")
    for change in changes:
        if change.after is None or change.after.startswith(OPAQUE):
            continue
        homes = {path: path == change.path or _has_moved(rule, path, change.path) for path in files}
        likely = [p for p, is_home in homes.items() if is_home or _may_have_travelled(p, files[p], change)]
        spans = (_repeat(memory.failed_change or "", path, change, homes[path]) for path in likely)
        if span := next(filter(None, spans), None):
            when = memory.failed_on or memory.created
            what = f"This change was tried{f' on {when}' if when else ' before'}, and it failed."
            instead = "Take another approach, unless the cause has gone since."
            yield Finding(memory, change.path, span, "failed_change", what, instead, memory.enforce)


def is_recognisable(diff: str) -> bool:
    """False for a change so slight that it is never reported."""
    return any(_pieces(diff, path, None) for path in _files(diff))


def _has_moved(rule: Rule, origin: str, path: str) -> bool:
    """Whether the pitfall is pinned to a file that its change, made elsewhere, could be made in."""
    return bool(rule.names_in(path)) and _kind(origin) == _kind(path)


def _kind(path: str) -> str:
    language = language_of(path)
    return language.functions if language else path.rpartition("/")[2].rpartition(".")[2]


def _may_have_travelled(origin: str, hunks: list[Hunk], change: Change) -> bool:
    """A cheap test, since every edit of every other file pays for it."""
    if _kind(origin) != _kind(change.path) or len(present := _new_names(change)) < 2:
        return False
    for hunk in hunks:
        names = _fixed_names(line for line in hunk.lines if line[0] == "+")
        if len(names & present) >= max(2, len(names) / 2):
            return True
    return False


@lru_cache(maxsize=1024)
def _new_names(change: Change) -> frozenset[str]:
    old = Counter((change.before or "").splitlines())
    return _fixed_names(Counter((change.after or "").splitlines()) - old)


def _fixed_names(lines: Iterable[str]) -> frozenset[str]:
    """Names that renaming a local variable leaves alone: attributes and what is called."""
    return frozenset(re.findall(r"(?<=\.)\w+|\b\w+(?=\()", "\n".join(lines)))


def _repeat(diff: str, origin: str, change: Change, is_home: bool) -> Span | None:
    before, after, imported = _edited(change)
    for fixed in (None, imported):
        pieces = [p for p in _pieces(diff, origin, fixed) if is_home or len(p.added) >= _DISTINCTIVE]
        if not pieces:
            continue
        old, runs = Counter(_runs(before, fixed)), _runs(after, fixed)
        added, removed = Counter(runs) - old, old - Counter(runs)
        for piece in pieces:
            if _is_back(piece, added, removed):
                found = [at for at, run in enumerate(runs) if run in piece.added and run in added]
                first, last = _densest(found, piece.added.total(), after)
                if fixed is None or _is_renamed(piece, change, first, last):
                    lines = source_bytes(change.after or "").split(b"\n")
                    return Span(*line_span(lines, first)[:2], *line_span(lines, last)[2:])
    return None


def _is_back(piece: _Piece, added: Counter[Run], removed: Counter[Run]) -> bool:
    def share(wanted: Counter[Run], found: Counter[Run]) -> float:
        return sum(run in found for run in wanted) / len(wanted) if wanted else 0

    if len(piece.removed) > len(piece.added):  # Mostly a removal: what is left shows that it is the same one.
        return share(piece.removed, removed) >= _ENOUGH and share(piece.added, added) >= 0.5
    return share(piece.added, added) >= _ENOUGH


def _is_renamed(piece: _Piece, change: Change, first: int, last: int) -> bool:
    """If all its variables are still there, another one in their place makes it another change."""
    words = _read(change.path, change.after or "").words
    return not piece.names <= {word.text for word in words if first - _NEARBY <= word.line <= last + _NEARBY}


def _densest(found: list[int], size: int, words: list[Word]) -> tuple[int, int]:
    """The lines of the tightest group of runs. Each run stands for its middle word."""
    groups: list[list[int]] = []
    for at in found:
        groups += [] if groups and at - groups[-1][-1] <= min(size, 4 * _RUN) else [[]]
        groups[-1].append(at)
    group = max(groups, key=len)
    inner = group[1:-1] or group
    return words[inner[0] + 1].line, words[inner[-1] + 1].line


@lru_cache(maxsize=8)
def _read(path: str, text: str) -> fragments.Fragment:
    return fragments.read(path, text)


@lru_cache(maxsize=64)
def _edited(change: Change) -> tuple[list[Word], list[Word], frozenset[str]]:
    """The stretch of a file that an edit changed, before and after, and the names that the file imports."""
    old, new = _read(change.path, change.before or ""), _read(change.path, change.after or "")
    before, after = old.words, new.words
    start = max(0, _common(before, after) - _RUN)
    end = max(0, _common(before[start:][::-1], after[start:][::-1]) - 2 * _RUN)
    return before[start : len(before) - end], after[start : len(after) - end], old.imported | new.imported


def _common(a: list[Word], b: list[Word]) -> int:
    differing = (at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x.text != y.text)
    return next(differing, min(len(a), len(b)))


def _runs(words: list[Word], fixed: frozenset[str] | None) -> list[Run]:
    """Unless `fixed` is None, variables other than those in it lose their names."""
    texts = [w.text if fixed is None or not w.may_be_local or w.text in fixed else "_" for w in words]
    return list(zip(*(texts[offset:] for offset in range(_RUN)), strict=False))


@lru_cache(maxsize=256)
def _files(diff: str) -> dict[str, list[Hunk]]:
    return {patch.new_path: patch.hunks for patch in parse_unified(diff) if patch.new_path}


@lru_cache(maxsize=256)
def _sides(diff: str, path: str) -> list[tuple[_Side, _Side]]:
    def side(hunk: Hunk, sign: str) -> _Side:
        lines = [line for line in hunk.lines if line[0] in (" ", sign)]
        words = fragments.read(path, "\n".join(line[1:] for line in lines), is_excerpt=True).words
        return _Side(words, frozenset(number for number, line in enumerate(lines) if line[0] == sign))

    return [(side(hunk, "-"), side(hunk, "+")) for hunk in _files(diff)[path]]


@lru_cache(maxsize=256)
def _pieces(diff: str, path: str, fixed: frozenset[str] | None) -> list[_Piece]:
    hunks = [hunk for hunk in _sides(diff, path) if not _is_slight(*hunk)]
    whole = _piece(hunks, fixed)
    parts = [_piece([hunk], fixed) for hunk in hunks] if len(hunks) > 1 else []
    # Code that one hunk only moves to another is neither added nor removed.
    parts = [
        part._replace(added=part.added & whole.added, removed=part.removed & whole.removed) for part in parts
    ]
    total = sum(_piece(_sides(diff, each), fixed).size for each in _files(diff))
    least = min(_DISTINCTIVE, _MAIN_SHARE * total)
    return [piece for piece in (whole, *parts) if len(piece.added) >= 2 and piece.size >= least]


def _is_slight(old: _Side, new: _Side) -> bool:
    """A few keywords that come or go, such as `pass` or `return None`, make no fix."""
    before, after = (Counter(word.text.lower() for word in side.words) for side in (old, new))
    gained, lost = after - before, before - after
    if bool(gained) == bool(lost):
        return [word.text for word in old.words] == [word.text for word in new.words]
    lines = [word.text.lower() for side in (old, new) for word in side.words if word.line in side.changed]
    return len(lines) <= _RUN and all(word in fragments.KEYWORDS or not word[0].isalnum() for word in lines)


def _piece(hunks: list[tuple[_Side, _Side]], fixed: frozenset[str] | None) -> _Piece:
    old, new = ([hunk[at] for hunk in hunks] for at in (0, 1))
    names = (w.text for side in new for w in side.words if w.may_be_local and w.line in side.changed)
    return _Piece(_only_in(new, old, fixed), _only_in(old, new, fixed), frozenset(names))


def _only_in(these: list[_Side], those: list[_Side], fixed: frozenset[str] | None) -> Counter[Run]:
    runs: Counter[Run] = Counter()
    own: set[Run] = set()
    for side in these:
        for at, run in enumerate(_runs(side.words, fixed)):
            runs[run] += 1
            if side.words[at].line in side.changed and side.words[at + _RUN - 1].line in side.changed:
                own.add(run)
    runs -= Counter(run for side in those for run in _runs(side.words, fixed))
    inner = Counter({run: count for run, count in runs.items() if run in own})
    return inner if len(inner) >= _SELF_SUFFICIENT else runs
