"""Walks a syntax tree for its definitions, as a language's table describes them."""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node

from pinlore_indexing import naming
from pinlore_indexing.languages import Language

DEEPEST_NESTING = 100
"""Definitions nested more deeply than this are not symbols."""

_LONGEST_NAME = 300
_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function", "function_definition")
_TABLE_VALUES = ("object", "table_constructor")
_VALUE_SHELLS = ("parenthesized_expression", "as_expression", "satisfies_expression", "expression_list")
_MODULE_CALLS = ("call_expression", "parenthesized_expression", "unary_expression")
_MODULE_CALLEES = ("parenthesized_expression", *_FUNCTION_VALUES)
_REACT_WRAPPERS = (b"memo", b"forwardRef", b"useCallback")
"""What they return is called as the function that they are given."""
_BARE_BODIES = ("class_body", "enum_class_body", "function_body", "block")
_SIBLING_PREFIXES = ("attribute_item", "decorator")
_REBINDINGS = ("import_statement", "import_from_statement", "delete_statement", "augmented_assignment")


class Definition(NamedTuple):
    """One place where a name is defined."""

    name: str
    kind: str
    node: Node
    """The function, class or type itself: for `const f = () => 1`, the arrow function."""
    name_node: Node
    extent: tuple[Node, ...]
    """All of its code, in order: decorators and modifiers, then the defining node."""
    outer: Node
    """The statement, if it defines nothing else; otherwise the defining node."""
    bodies: tuple[Node, ...]
    """The parts of the extent that are not its heading."""
    owner: str
    """The node type that it is a member of."""
    section: str
    """The last `private:` or the like before it; `script` under Python's `if __name__ == ...`."""
    local: bool
    """Whether it is inside a function."""


class _Scope:
    __slots__ = ("local", "owner", "prefix", "section")

    def __init__(self, prefix: str = "", owner: str = "", local: bool = False) -> None:
        self.prefix, self.owner, self.local = prefix, owner, local
        self.section = "private" if owner == "class_specifier" else ""


def definitions(language: Language, root: Node, source: bytes) -> list[Definition]:
    """Every definition, in the order of the source."""
    walk = _Walk(language, source)
    walk.search(root, _Scope(), 0)
    return walk.found


@cache
def _roles(language: Language) -> dict[str, str]:
    columns = {
        "through": language.through + " ERROR",
        "wrapper": language.wrappers,
        "function": language.functions,
        "class": language.classes,
        "type": language.types,
        "value": language.values,
        "namespace": language.namespaces,
        "prefix": " ".join(_SIBLING_PREFIXES),
        "section": {"cpp": "access_specifier", "ruby": "identifier"}.get(language.name, ""),
        "rebinding": " ".join(_REBINDINGS) if language.name == "python" else "",
    }
    return {node_type: role for role, types in columns.items() for node_type in types.split()}


class _Walk:
    def __init__(self, language: Language, source: bytes) -> None:
        self.language, self.source, self.roles = language, source, _roles(language)
        self.found: list[Definition] = []
        self.known: dict[str, Definition] = {}

    def search(self, parent: Node, scope: _Scope, depth: int) -> None:
        if depth > DEEPEST_NESTING:
            return
        lead: tuple[Node, ...] = ()
        for node in parent.named_children:
            role = self.roles.get(node.type)
            if role == "prefix":
                lead += (node,)
            elif role:
                self._visit(node, role, scope, lead, node, depth)
                lead = ()
            elif lead and not node.is_extra:
                lead = ()

    def _visit(
        self, node: Node, role: str, scope: _Scope, lead: tuple[Node, ...], outer: Node, depth: int
    ) -> None:
        if role == "through":
            section, is_script = scope.section, _is_main_guard(node)
            scope.section = "script" if is_script else section
            self.search(node, scope, depth + 1)
            if is_script or node.type == "singleton_class":
                scope.section = section
        elif role == "wrapper":
            self._unwrap(node, scope, lead, outer, depth + 1)
        elif role == "section":
            if (word := naming.text(node)) in ("public", "protected", "private"):
                scope.section = word
        elif role == "rebinding":
            self._rebind(node, scope)
        else:
            self._define(node, role, scope, lead, outer, depth + 1)

    def _unwrap(self, wrapper: Node, scope: _Scope, lead: tuple[Node, ...], outer: Node, depth: int) -> None:
        if depth > DEEPEST_NESTING:
            return
        inner = []
        for child in wrapper.children:
            role = self.roles.get(child.type) if child.is_named else None
            if role and role not in ("prefix", "section"):
                inner.append((child, role))
            elif child.type in _MODULE_CALLS and not lead:
                self._search_module_function(child, scope, depth)
            elif lead or wrapper.type == "export_statement":
                if child == wrapper.child_by_field_name("value") and child.type != "identifier":
                    self._add([("default", lead[-1])], "value", child, child, scope, lead, outer, depth)
                    return
                lead += () if inner or child.is_extra or child.type == "(" else (child,)
            elif not inner and not child.is_extra:
                lead = (child,)
        for child, role in inner:
            self._visit(child, role, scope, lead, outer if len(inner) == 1 else child, depth)

    def _search_module_function(self, call: Node, scope: _Scope, depth: int) -> None:
        """A script wrapped in `(function () { ... })()` names its symbols as if it were not."""
        if call.type != "call_expression" and call.named_child_count:  # `(function () {}())`, or with `!`.
            call = call.named_children[-1]
        callee = call.child_by_field_name("function")
        if callee and (callee.type in _MODULE_CALLEES or callee.text == b"define"):
            arguments = call.child_by_field_name("arguments") or callee
            for function in dict.fromkeys([callee, *callee.named_children, *arguments.named_children]):
                if function.type in _FUNCTION_VALUES and (body := function.child_by_field_name("body")):
                    self.search(body, scope, depth + 1)

    def _define(
        self, node: Node, role: str, scope: _Scope, lead: tuple[Node, ...], outer: Node, depth: int
    ) -> None:
        value = _value(node) if role == "value" else None
        if scope.local and role == "value" and not (value and value.type in _FUNCTION_VALUES):
            return
        if self.language.name in ("c", "cpp"):
            if node.type.endswith("_specifier") and not node.child_by_field_name("body"):
                return
            inline = node.child_by_field_name("type")
            if inline and inline.child_by_field_name("body"):  # typedef struct point { ... } point_t;
                self._define(inline, self.roles.get(inline.type, "type"), scope, (), inline, depth + 1)
        names = naming.names(self.language.name, node)
        if not names and self.language.name == "python" and role == "value":
            self._rebind(node, scope)
        if node.type == "namespace_definition" and not names and (body := node.child_by_field_name("body")):
            self.search(body, scope, depth)
        self._add(names, role, node, value, scope, lead, outer, depth)

    def _add(
        self,
        names: list[tuple[str, Node]],
        role: str,
        node: Node,
        value: Node | None,
        scope: _Scope,
        lead: tuple[Node, ...],
        outer: Node,
        depth: int,
    ) -> None:
        itself = node
        if value and value.type in (*_FUNCTION_VALUES, "class"):
            itself, role = value, "class" if value.type == "class" else "function"
        bodies = (*_accessor_bodies(node), value) if value and role == "value" else _bodies(itself)
        if role != "value" and [name for name, _ in names] == ["exports"]:  # module.exports = function f
            names = naming.names(self.language.name, itself) or names
        for name, name_node in names:
            if not name.rpartition(".")[2] or "\n" in name or len(name) > _LONGEST_NAME:
                continue  # Not a name, but what a syntax error made of something else.
            kind = _kind(role, name, node, name_node, scope)
            if kind == "variable" and not self._is_worth_naming(node, name, value):
                if value and self._mentions(value, (b"(", b"=>")):  # As in `{ methods: { save() {} } }`.
                    self._search_members(role, itself, bodies, f"{scope.prefix}{name}.", scope, depth)
                continue
            # What is assigned to `module.exports` is the file's own.
            is_exports = name == "exports" and kind == "variable" and bool(value)
            if node.type != "impl_item" and not is_exports:
                found = Definition(
                    scope.prefix + name, kind, itself, name_node, (*lead, node), outer, bodies,
                    scope.owner, scope.section, scope.local,
                )  # fmt: skip
                self.found.append(found)
                self.known[found.name] = found
            prefix = scope.prefix if is_exports else f"{scope.prefix}{name}."
            self._search_members(role, itself, bodies, prefix, scope, depth)

    def _is_worth_naming(self, node: Node, name: str, value: Node | None) -> bool:
        """Entries of a table of data, and assignments to other objects, would drown the symbols."""
        if node.type in ("pair", "field"):
            return False
        if node.type == "assignment_expression":
            is_export = naming.text(node).startswith(("exports.", "module.exports"))
            return is_export or name in self.known or bool(value and value.type == "object")
        return True

    def _search_members(
        self, role: str, node: Node, bodies: tuple[Node, ...], prefix: str, scope: _Scope, depth: int
    ) -> None:
        if role == "function":
            for body in bodies:
                if self._mentions(body, self.language.nested):
                    self.search(body, _Scope(prefix, "", local=True), depth)
            return
        owner = "trait impl" if node.type == "impl_item" and node.child_by_field_name("trait") else node.type
        if node.type in ("type_spec", "type_alias"):
            bodies = (node,)
        elif node.type == "type_definition" and (inline := node.child_by_field_name("type")):
            bodies = () if inline.child_by_field_name("name") else _bodies(inline)
        for body in bodies:
            if role != "value" or body.type in _TABLE_VALUES:
                self.search(body, _Scope(prefix, owner, scope.local), depth)

    def _mentions(self, node: Node, words: tuple[bytes, ...]) -> bool:
        return any(self.source.find(word, *node.byte_range) >= 0 for word in words)

    def _rebind(self, statement: Node, scope: _Scope) -> None:
        """An import, `del`, `+=` or `A.f = g` that replaces a symbol is one more definition of it."""
        targets = statement.children_by_field_name("name") or statement.named_children[:1]
        if targets and targets[0].type == "expression_list":
            targets = targets[0].named_children
        for target in targets if self.known else ():
            at = target.child_by_field_name("alias") or target
            earlier = self.known.get(scope.prefix + naming.text(at))
            # Filling in a class's attribute afterwards is ordinary code.
            if earlier and not (statement.type == "assignment" and earlier.kind != "method"):
                extent = (
                    (statement,) if statement.type.endswith("assignment") else (statement.children[0], at)
                )
                bodies = tuple(statement.children_by_field_name("right"))
                self.found.append(
                    earlier._replace(
                        node=statement, name_node=at, extent=extent, outer=statement, bodies=bodies
                    )
                )


def _is_main_guard(node: Node) -> bool:
    condition = node.child_by_field_name("condition") if node.type == "if_statement" else None
    return condition is not None and b"".join((condition.text or b"").split()).startswith(b"__name__==")


def _kind(role: str, name: str, node: Node, name_node: Node, scope: _Scope) -> str:
    if role == "function" or (role == "value" and naming.is_prototype(node, name_node)):
        is_member = scope.owner not in ("", "namespace_definition", "mod_item", "internal_module", "module")
        return "method" if is_member or "." in name else "function"
    if role == "value":
        is_constant = (
            (name.isupper() and node.type != "property_declaration")
            or node.type.startswith("const_")
            or name_node.type == "constant"
        )
        return "constant" if is_constant and node.type not in ("pair", "field") else "variable"
    return role


def _value(node: Node) -> Node | None:
    """What a constant or variable is set to."""
    holder = node.child_by_field_name("declarator") or node
    value = holder.child_by_field_name("value") or holder.child_by_field_name("right")
    if node.type == "function_call_expression":  # PHP's `define`.
        return next(iter(node.named_children[-1].named_children[1:]), None)
    if value is None:
        value = next((b for a, b in pairwise(node.children) if a.type == "="), None)
    while value and value.type == node.type and (right := value.child_by_field_name("right")):
        value = right
    inner = value
    while inner and (content := _unwrapped(inner)):
        inner = content
    return inner if inner and inner.type in (*_FUNCTION_VALUES, *_TABLE_VALUES, "class") else value


def _unwrapped(value: Node) -> Node | None:
    if value.type == "call_expression" and (callee := value.child_by_field_name("function")):
        if (callee.text or b"").removeprefix(b"React.") not in _REACT_WRAPPERS:
            return None
        value = value.child_by_field_name("arguments") or value
    elif value.type not in _VALUE_SHELLS:
        return None
    return next((child for child in value.named_children if not child.is_extra), None)


def _bodies(node: Node) -> tuple[Node, ...]:
    if body := node.child_by_field_name("body"):
        if node.type == "function_definition" and (before := body.prev_named_sibling):
            return (before, body) if before.type == "field_initializer_list" else (body,)
        return (body,)
    if node.type in (
        "preproc_function_def",
        "indexer_declaration",
        "property_declaration",
        "event_declaration",
    ):
        return (*_accessor_bodies(node), *node.children_by_field_name("value"))
    return tuple(child for child in node.named_children if child.type in _BARE_BODIES)


def _accessor_bodies(node: Node) -> list[Node]:
    """The code of a property's getter and setter. That it has them is part of its heading."""
    if not node.type.endswith("_declaration"):
        return []
    holder = node.child_by_field_name("accessors") or node
    accessors = [
        each for each in holder.named_children if each.type in ("accessor_declaration", "getter", "setter")
    ]
    return [body for accessor in accessors for body in _bodies(accessor)]
