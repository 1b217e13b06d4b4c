"""Following a name through scopes, imports, classes and declared types: what all such languages share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from pinlore_indexing.naming import text
from pinlore_indexing.symbols import Symbol
from pinlore_indexing.uses.files import File, Files

_MOST_STEPS = 150
"""Ends cycles of imports, bases and assignments, well before Python's own limit on recursion."""


class TooDeep(Exception):
    pass


class Thing(NamedTuple):
    """A symbol or, without a name, a module."""

    file: File
    name: str = ""
    is_instance: bool = False
    """It is a value of that class, and so not a use of it."""

    @property
    def symbol(self) -> Symbol | None:
        return self.file.outline.find(self.name)


class Scopes(ABC):
    """For one question."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self._steps = 0
        self._open: set[tuple[str, object]] = set()

    @abstractmethod
    def named(self, file: File, node: Node) -> Thing | None:
        """What a name stands for, wherever it is: alone, after a dot, or in an import."""

    @abstractmethod
    def value(self, file: File, node: Node | None) -> Thing | None:
        """What an expression or a type stands for."""

    @abstractmethod
    def imported_names(self, file: File) -> list[Node]: ...

    @abstractmethod
    def receiver(self, node: Node) -> Node | None:
        """What comes before the dot."""

    @abstractmethod
    def scopes(self, node: Node) -> Iterator[Node]:
        """Those in which a name there is looked up, from the innermost."""

    @abstractmethod
    def bindings(self, file: File, scope: Node, name: str) -> list[Node]:
        """The places where a scope gives a name its value."""

    @abstractmethod
    def bound(self, file: File, bindings: list[Node]) -> Thing | None:
        """The value that they agree on."""

    @abstractmethod
    def exported(self, file: File, name: str) -> Thing | None: ...

    @abstractmethod
    def bases(self, node: Node) -> list[Node]: ...

    @abstractmethod
    def field(self, owner: Thing, name: str) -> Thing | None:
        """The type of an attribute that a class sets without declaring it."""

    @abstractmethod
    def held(self, file: File, definition: Node) -> Thing | None:
        """What a variable holds, or a function returns."""

    @abstractmethod
    def is_bare_parameter(self, binding: Node) -> bool:
        """Whether it is a parameter without a type."""

    def step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise TooDeep

    def find(self, file: File, node: Node) -> list[Node]:
        """The bindings of the name at a node, in the nearest scope that has any."""
        found = (self.bindings_once(file, scope, text(node)) for scope in self.scopes(node))
        return next(filter(None, found), [])

    def bindings_once(self, file: File, scope: Node, name: str) -> list[Node]:
        return file.once((scope.id, name), lambda: self.bindings(file, scope, name))

    def unless_circular(
        self, file: File, question: object, answer: Callable[[], Thing | None]
    ) -> Thing | None:
        """None for a question that is being answered already, as in a circle of imports."""
        if (key := (file.path, question)) in self._open:
            return None
        self._open.add(key)
        try:
            return answer()
        finally:
            self._open.remove(key)

    def member(self, owner: Thing | None, name: str) -> Thing | None:
        self.step()
        if owner is None:
            return None
        if not owner.name:
            return self.exported(owner.file, name)
        own = owner.file.outline.find(f"{owner.name}.{name}")
        if own and not (own.local and owner.symbol and owner.symbol.kind in ("function", "method")):
            return Thing(owner.file, own.name)
        if (symbol := owner.symbol) is None:
            return None
        if symbol.kind in ("class", "type"):
            return self.field(owner, name) or self.inherited(owner, name)
        return self.member(self.result(owner), name)

    def inherited(self, owner: Thing | None, name: str) -> Thing | None:
        """Where several bases have it, which one counts takes more than a look to tell."""
        symbol = owner and owner.symbol
        if not (owner and symbol):
            return None
        found = []
        for base in (self.value(owner.file, each) for node in symbol.nodes for each in self.bases(node)):
            if base and base[:2] != owner[:2] and (member := self.member(base, name)):
                found.append(member)
        return agreed(found)

    def called(self, thing: Thing | None) -> Thing | None:
        """What a call gives. A variable may hold a class."""
        found, symbol = self.result(thing), thing and thing.symbol
        is_variable = symbol and symbol.kind in ("variable", "constant")
        return None if is_variable and found and found.is_instance else instance(found)

    def result(self, thing: Thing | None) -> Thing | None:
        """What a variable holds, a property returns or a class makes."""
        self.step()
        symbol = thing and thing.symbol
        if not (thing and symbol) or thing.is_instance:
            return None
        if symbol.kind in ("class", "type"):
            return instance(thing)
        return self.held(thing.file, symbol.main.node)

    def unknown_receiver(self, file: File, node: Node) -> str | None:
        """The name before the dot, if it is a parameter or an attribute of which nothing is declared."""
        receiver = self.receiver(node)
        last = receiver and (receiver.named_children[-1] if receiver.named_child_count else receiver)
        if not (receiver and last and last.type.endswith("identifier")) or self.value(file, receiver):
            return None
        if last == receiver:
            bindings = self.find(file, receiver)
            return text(last) if bindings and all(map(self.is_bare_parameter, bindings)) else None
        outer = self.receiver(last)
        return text(last) if outer and text(outer) in ("self", "this") else None


def instance(thing: Thing | None) -> Thing | None:
    symbol = thing and thing.symbol
    return thing._replace(is_instance=True) if thing and symbol and symbol.kind in ("class", "type") else None


def agreed(things: Iterable[Thing | None]) -> Thing | None:
    distinct = {thing and (thing.file.path, *thing[1:]): thing for thing in things}
    return next(iter(distinct.values())) if len(distinct) == 1 else None


def ancestors(node: Node) -> Iterator[tuple[Node, Node]]:
    """Each node above, with its child on the way there."""
    while parent := node.parent:
        yield parent, node
        node = parent


def parts_of(node: Node) -> list[Node]:
    """Its named children, without comments."""
    return [child for child in node.named_children if not child.is_extra]


def is_field(parent: Node, field: str, child: Node) -> bool:
    return parent.child_by_field_name(field) == child
