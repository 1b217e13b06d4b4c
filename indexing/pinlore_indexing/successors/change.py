"""What a change to some files took away and what it brought."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property

from pinlore_indexing.successors.units import WORD, Unit, family, is_conventional, path_likeness, plain
from pinlore_indexing.symbols import Outline, outline
from pinlore_indexing.workspace import is_minified

Texts = Mapping[str, str]
"""Files by path."""
_Uses = dict[str, list[tuple[str, str]]]
"""For each word, the lines that hold it, each with its file's name."""

_SHORTLIST = 8
_COMMONPLACE = 200
"""A word in more units than this does not help to find one."""


class Pool:
    """The units on one side of a change, searchable by likeness."""

    def __init__(self, units: Iterable[Unit]) -> None:
        self.by_target = {unit.target: unit for unit in units}
        self.by_name: dict[str, list[Unit]] = defaultdict(list)
        self.by_full_name: dict[str, list[Unit]] = defaultdict(list)
        self.by_home: dict[tuple[str, str], list[Unit]] = defaultdict(list)
        """By file and parent."""
        for unit in self.by_target.values():
            self.by_name[unit.plain_name].append(unit)
            self.by_home[unit.home].append(unit)
            self.by_full_name[unit.name].append(unit)
        self.names_at = cache(self._names_at)

    def shortlist(self, like: Unit, homes: Iterable[tuple[str, str]]) -> list[Unit]:
        """The few units worth a close comparison: by rare words in common, by name and by home."""
        shared: dict[Unit, float] = defaultdict(float)
        for word in sorted(like.vocabulary):
            holders = self._holders.get(word, ())
            if len(holders) <= _COMMONPLACE:
                weight = 1 / math.sqrt(len(holders) or 1)
                for unit in holders:
                    shared[unit] += weight

        def promise(unit: Unit) -> float:
            return shared.get(unit, 0) / (len(unit.vocabulary) + len(like.vocabulary))

        def best(units: Iterable[Unit], count: int) -> list[Unit]:
            return sorted(units, key=promise, reverse=True)[:count]

        namesakes = best(self.by_name.get(like.plain_name, ()), 10 * _SHORTLIST)
        nearest = sorted(namesakes, key=lambda unit: path_likeness(unit.path, like.path), reverse=True)
        found = best((unit for unit in shared if unit.family == like.family), _SHORTLIST)
        found += namesakes[:_SHORTLIST] + nearest[:_SHORTLIST]
        for home in homes:
            housemates = self.by_home.get(home, ())
            found += best(housemates, _SHORTLIST) + [u for u in housemates if u.plain_name == like.plain_name]
        return list(dict.fromkeys(found))

    def _names_at(self, home: tuple[str, str]) -> set[str]:
        return {
            unit.plain_name
            for unit in self.by_home.get(home, ())
            if not is_conventional(unit.symbol.short_name)
        }

    @cached_property
    def _holders(self) -> dict[str, list[Unit]]:
        holders = defaultdict(list)
        for unit in self.by_target.values():
            for word in unit.vocabulary:
                holders[word].append(unit)
        return holders


class Change:
    """`before` and `after` hold the files that differ; one that is in only one of them came or went."""

    def __init__(
        self, before: Texts, after: Texts, parse: Callable[[str, str], Outline | None] = outline
    ) -> None:
        self.before, self.after = before, after
        self.old, self.new = _outlines(before, parse), _outlines(after, parse)
        self.gone = Pool(_only_in(self.old, self.new))
        self.arrived = Pool(_only_in(self.new, self.old))

    def share_moved(self, old: Unit, new: Unit) -> float:
        """How far the other names that left `old`'s home are those that came to `new`'s, from 0 to 1."""
        left, came = self.gone.names_at(old.home), self.arrived.names_at(new.home)
        both = len(left & came - {old.plain_name, new.plain_name})
        return both / max(min(len(left), len(came)), 2)

    def in_same_spot(self, old: Unit, new: Unit) -> bool:
        """Whether the same symbols stand before and after both, in a home that did not move."""
        if old.home != new.home:
            return False
        return _neighbours(old, self.new[old.path]) == _neighbours(new, self.old[old.path])

    def users_agree(self, old: Unit, new: Unit) -> bool:
        """Whether some line elsewhere changed in nothing but the one name for the other."""
        was, now = old.symbol.short_name, new.symbol.short_name
        removed, added = self._changed_lines
        heading = old.outline.lines[old.symbol.name_span.start_line].decode(errors="replace").strip()
        before = {_blanked(use, was) for use in removed.get(was, ())[:_COMMONPLACE] if use[1] != heading}
        return any(
            f"{now} as {was}" in use[1] or ("import" not in use[1] and _blanked(use, now) in before)
            for use in added.get(now, ())[:_COMMONPLACE]
        )

    def is_telling(self, unit: Unit) -> bool:
        """Whether a name is rare enough to identify a symbol, unlike `run` or `__init__`."""
        return (
            not is_conventional(unit.symbol.short_name)
            and self._namesakes[_top(unit.path), unit.plain_name] <= 2
        )

    def inherits(self, old: Unit, new: Unit) -> bool:
        """Whether `old`'s class is still there and gets a member of this name from `new`'s."""
        parsed = self.new.get(old.path)
        owner = parsed and old.plain_name == new.plain_name and new.parent and parsed.find(old.parent)
        if not owner or owner.kind != "class":
            return False
        return new.parent.rpartition(".")[2] in set(WORD.findall(owner.signature)) - {owner.short_name}

    @cached_property
    def bearers(self) -> dict[str, list[str]]:
        """For each plain name, the symbols of the changed files that have it now."""
        found = defaultdict(list)
        for path, parsed in self.new.items():
            for symbol in parsed.symbols:
                found[plain(symbol.short_name)].append(f"{path}::{symbol.name}")
        return found

    @cached_property
    def _namesakes(self) -> Counter[tuple[str, str]]:
        """Counted within each top folder, because packages often ship several builds of the same code."""
        return Counter(
            (_top(path), plain(symbol.short_name))
            for path, parsed in self.old.items()
            for symbol in parsed.symbols
            if symbol.kind != "variable" or not symbol.parent
        )

    @cached_property
    def _changed_lines(self) -> tuple[_Uses, _Uses]:
        """The removed and the added lines, by each word in them."""
        old, new = (
            {
                (_stem(path), line.strip())
                for path in parsed
                for line in texts[path].splitlines()
                if len(line) < 300
            }
            for texts, parsed in ((self.before, self.old), (self.after, self.new))
        )
        return _by_word(old - new), _by_word(new - old)


def _outlines(texts: Texts, parse: Callable[[str, str], Outline | None]) -> dict[str, Outline]:
    return {
        path: parsed
        for path, text in sorted(texts.items())
        if not is_minified(path, text) and (parsed := parse(path, text))
    }


def _only_in(these: Mapping[str, Outline], those: Mapping[str, Outline]) -> Iterable[Unit]:
    """A name that is a mere variable on the other side, as in `old = new`, does not count as being there."""
    for path, parsed in these.items():
        other = those.get(path)
        for symbol in parsed.symbols:
            twin = other and other.find(symbol.name)
            if not twin or (family(twin) == "variable" != family(symbol)):
                yield Unit(path, parsed, symbol)


def _neighbours(unit: Unit, other_side: Outline) -> tuple[list[str], list[str]]:
    """The nearest symbols before and after it that are on both sides."""
    siblings = [each.name for each in unit.outline.members(unit.outline.find(unit.parent))]
    at = siblings.index(unit.name) if unit.name in siblings else 0
    before, after = (
        [name for name in side if other_side.find(name)] for side in (siblings[:at], siblings[at + 1 :])
    )
    return before[-1:], after[:1]


def _by_word(lines: Iterable[tuple[str, str]]) -> _Uses:
    found = defaultdict(list)
    for use in sorted(lines):
        words = set(WORD.findall(use[1]))
        for word in words if len(words) > 1 else ():
            found[word].append(use)
    return found


def _blanked(use: tuple[str, str], name: str) -> tuple[str, str]:
    return use[0], WORD.sub(lambda word: "\0" if word[0] == name else word[0], use[1])


def _top(path: str) -> str:
    return path.partition("/")[0] if "/" in path else ""


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]
