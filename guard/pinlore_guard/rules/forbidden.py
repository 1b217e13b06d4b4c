"""The `forbid_*` rules: code in scope must not gain a call, an import or a match of a pattern."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from pinlore_guard.findings import OPAQUE, Change, Finding
from pinlore_guard.rules import calls, imports
from pinlore_guard.rules.model import Rule
from pinlore_guard.rules.search import Match
from pinlore_guard.rules.versions import parsed
from pinlore_indexing.languages import language_of
from pinlore_indexing.symbols import Outline, Span
from pinlore_indexing.workspace import LARGEST_FILE

_WORDING = {
    "forbid_call": ("This calls `{}`, which is forbidden here.", "Do it without that call."),
    "forbid_import": ("This imports `{}`, which is forbidden here.", "Do it without that import."),
    "forbid_pattern": ("This matches the forbidden pattern `{}`.", "Write it another way."),
}


class _Use(NamedTuple):
    key: str
    match: Match
    path: str
    outline: Outline

    @property
    def owner(self) -> str:
        """The symbol that it is in, or nothing."""
        symbol = self.outline.at(*self.match.span[:2])
        return symbol.name if symbol and symbol.kind not in ("variable", "constant") else ""


def breaches(rule: Rule, changes: Sequence[Change]) -> Iterator[Finding]:
    for path, _, text in changes:
        if text and language_of(path) and (text.startswith(OPAQUE) or len(text) > LARGEST_FILE):
            why = f"`{path}` holds NUL bytes or is larger than {LARGEST_FILE // 10**6} MB"
            yield rule.unchecked(path, why, "if the file is generated, make an exception for it")
    after = [use for change in changes for use in _uses(rule, change.path, change.after)]
    if not after:
        return
    before = [use for path, text, _ in changes for use in _uses(rule, path, text, rule.former_in(path))]
    for use in _gained(before, after):
        what, instead = _WORDING[use.key]
        what = what.format(" ".join(use.match.subject.split()))
        yield Finding(rule.memory, use.path, use.match.span, use.key, what, instead, rule.memory.enforce)


def _gained(before: list[_Use], after: list[_Use]) -> list[_Use]:
    """The uses that no earlier one accounts for, as the same code, moved code or edited code."""
    if not before:
        return after
    now = {use.path: use.outline for use in after}
    before, after = _unpaired(before, after, lambda use: (use.path, use.match))
    if len(before) + len(after) > 1000:  # Too many to place each in its symbol.
        return _unpaired(before, after, lambda use: use.match.subject)[1]
    before, after = _unpaired(before, after, lambda use: (use.path, use.owner, use.match[:2]))
    before, after = _unpaired(before, after, lambda use: use.match[:2])
    before, after = _unpaired(before, after, lambda use: (use.path, use.owner, use.match.subject))
    renamed = [
        use for use in before if use.path not in now or (use.owner and not now[use.path].find(use.owner))
    ]
    return _unpaired(renamed, after, lambda use: use.match.subject)[1]


def _unpaired(a: list[_Use], b: list[_Use], key: Callable[[_Use], Hashable]) -> tuple[list[_Use], list[_Use]]:
    """What is left of two lists when each use is cancelled against one with the same key."""
    if not (a and b):
        return a, b
    keyed = [[(key(use), use) for use in side] for side in (a, b)]
    common = Counter(name for name, _ in keyed[0]) & Counter(name for name, _ in keyed[1])

    def rest(side: list[tuple[Hashable, _Use]]) -> list[_Use]:
        seen: Counter[Hashable] = Counter()
        kept = []
        for name, use in side:
            seen[name] += 1
            if seen[name] > common[name]:
                kept.append(use)
        return kept

    return rest(keyed[0]), rest(keyed[1])


def _uses(rule: Rule, path: str, text: str | None, also: Sequence[str | None] = ()) -> Iterator[_Use]:
    if text is None or not language_of(path):
        return
    for key, outline, matches in _matches(rule, path, text):
        names = [*rule.names_in(path), *also] if rule.places else [None]
        scope = None if None in names else _spans(outline, names)
        exempt = _spans(outline, rule.exempt_in(path))
        for match in matches:
            if (scope is None or _is_inside(match, scope)) and not _is_inside(match, exempt):
                yield _Use(key, match, path, outline)


def _matches(rule: Rule, path: str, text: str) -> Iterator[tuple[str, Outline, list[Match]]]:
    memory = rule.memory
    names = [name for name in memory.forbid_call if calls.trigger(name) in text]
    if names and (outline := parsed(path, text)):
        yield "forbid_call", outline, list(calls.forbidden_calls(outline, path, names))
    modules = [module for module in memory.forbid_import if imports.may_import(path, text, module)]
    if modules and (outline := parsed(path, text)):
        yield "forbid_import", outline, imports.forbidden_imports(outline, path, modules)
    if memory.forbid_pattern:
        from pinlore_guard.rules import patterns

        matches = patterns.forbidden_code(path, text, memory.forbid_pattern)
        if matches and (outline := parsed(path, text)):
            yield "forbid_pattern", outline, matches


def _spans(outline: Outline, names: Sequence[str | None]) -> list[Span]:
    return [span for name in names if name and (symbol := outline.find(name)) for span in symbol.spans]


def _is_inside(match: Match, spans: list[Span]) -> bool:
    return any(span.contains(*match.span[:2]) for span in spans)
