"""Old names that survive only to forward to new ones."""

from pinlore_indexing.symbols import Outline, Symbol
from pinlore_indexing.tokens import words

_LONGEST_SHIM = 80
"""Tokens, with room for a deprecation warning and a few arguments passed on."""
_LONGEST_DEPRECATED_CLASS = 200
_CONTROL = frozenset([b"for", b"while", b"try", b"switch", b"match", b"else"])


def is_thin(outline: Outline, symbol: Symbol) -> bool:
    """Whether a symbol has too little code to be more than a shim. Cheap, and generous."""
    bodies = symbol.definitions[-1].bodies
    if sum(body.descendant_count for body in bodies) > 4 * _LONGEST_DEPRECATED_CLASS:
        return False
    code = words(outline, bodies)
    if is_deprecated(symbol):
        return len(code) <= (_LONGEST_DEPRECATED_CLASS if symbol.kind == "class" else _LONGEST_SHIM)
    return len(code) <= _LONGEST_SHIM and code.count(b";") <= 2 and _CONTROL.isdisjoint(code)


def is_deprecated(symbol: Symbol) -> bool:
    above = symbol.main.outer.prev_named_sibling
    comment = (above.text or b"") if above and above.is_extra else b""
    said = symbol.text.lower() + comment.decode(errors="replace").lower()
    return "deprecat" in said or "obsolete" in said
