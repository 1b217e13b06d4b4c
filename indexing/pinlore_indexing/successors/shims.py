"""Old names that survive only to forward to new ones."""

from typing import TYPE_CHECKING

from pinlore_indexing.symbols import Outline, Symbol
from pinlore_indexing.tokens import words

if TYPE_CHECKING:
    from pinlore_indexing.successors.units import Unit

_LONGEST_SHIM = 80
"""Tokens, with room for a deprecation warning and a few arguments passed on."""
_LONGEST_DEPRECATED_CLASS = 200
_LITERALS = (b"true", b"false", b"none", b"null", b"nil")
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


def forwards(shim: "Unit", old: "Unit", new: "Unit") -> bool:
    """Whether `shim`, which has `old`'s name, is there only for those who still use that name for `new`.

    A public function that hands its work to a private helper, or that fills in arguments, is still itself.
    """
    from pinlore_indexing.successors.units import code_likeness

    if code_likeness(old, new) <= code_likeness(old, shim):
        return False
    if is_deprecated(shim.symbol):
        return True
    last = shim.symbol.definitions[-1]
    code = words(shim.outline, last.extent if shim.family == "type" else last.bodies)
    has_literal = any(word[:1].isdigit() or word.endswith(b'"') or word.lower() in _LITERALS for word in code)
    is_hidden = old.symbol.public and not new.symbol.public and shim.family != "variable"
    return new.symbol.short_name.encode() in code and not has_literal and not is_hidden


def is_deprecated(symbol: Symbol) -> bool:
    above = symbol.main.outer.prev_named_sibling
    comment = (above.text or b"") if above and above.is_extra else b""
    said = symbol.text.lower() + comment.decode(errors="replace").lower()
    return "deprecat" in said or "obsolete" in said
