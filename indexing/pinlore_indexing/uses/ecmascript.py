"""The scopes, imports and exports of JavaScript and TypeScript, CommonJS included."""

from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from pinlore_indexing.languages import node_types
from pinlore_indexing.naming import text
from pinlore_indexing.uses import specifiers
from pinlore_indexing.uses.files import File
from pinlore_indexing.uses.scopes import Scopes, Thing, agreed, ancestors, instance, is_field, parts_of

_NAMES = node_types(
    "identifier type_identifier shorthand_property_identifier shorthand_property_identifier_pattern"
)
_FUNCTIONS = node_types(
    "function_declaration generator_function_declaration function_expression generator_function "
    "arrow_function method_definition function_signature method_signature abstract_method_signature "
    "function_type"
)
_BLOCKS = node_types("program statement_block for_statement for_in_statement switch_body catch_clause")
_CLASSES = ("class_declaration", "abstract_class_declaration", "class")
_DECLARATIONS = node_types(
    "function_declaration generator_function_declaration function_signature class_declaration "
    "abstract_class_declaration interface_declaration type_alias_declaration enum_declaration internal_module"
)
_PATTERN_FIELDS = {
    "pair_pattern": "value",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
    "required_parameter": "pattern",
    "optional_parameter": "pattern",
}
_PATTERN_LISTS = ("object_pattern", "array_pattern", "rest_pattern")
_BINDING_FIELDS = {
    "variable_declarator": "name",
    "for_in_statement": "left",
    "catch_clause": "parameter",
    "arrow_function": "parameter",
    "function_expression": "name",
    "type_parameter": "name",
}
_IMPORTS = ("import_clause", "namespace_import", "import_specifier", "import_require_clause")
_MEMBERS = ("member_expression", "nested_type_identifier", "nested_identifier")
_SHELLS = node_types(
    "parenthesized_expression await_expression non_null_expression satisfies_expression type_annotation "
    "parenthesized_type"
)
_WHOLE = "module.exports"


class Ecmascript(Scopes):
    def named(self, file: File, node: Node) -> Thing | None:
        parent = node.parent
        if parent is None:
            return None
        if self.receiver(node):
            return self.value(file, parent)
        if parent.type in _IMPORTS:
            return self._imported(file, node)
        if parent.type == "export_specifier":
            return self._passed_on(file, parent)
        if parent.type == "pair_pattern" and is_field(parent, "key", node):
            return self._taken_apart(file, parent)
        is_tag = parent.type.startswith("jsx_") and parent.type != "jsx_expression" and text(node).islower()
        if is_tag or node.type not in _NAMES:
            return None
        # A local variable that was given a symbol's value is not that symbol.
        declared = [each for each in self.find(file, node) if not file.defined_by(each)]
        holders = [
            each.parent for each in declared if each.parent and each.parent.type == "variable_declarator"
        ]
        return self.value(file, node) if all(map(_imports, holders)) else None

    def value(self, file: File, node: Node | None) -> Thing | None:
        self.step()
        if node is None:
            return None
        part, parts = node.child_by_field_name, parts_of(node)
        if node.type in _NAMES:
            return self.bound(file, self.find(file, node))
        if node.type in _MEMBERS and len(parts) > 1:
            if parts[0].type == "super":
                return self.inherited(_class_around(file, node), text(parts[-1]))
            owner = self.value(file, parts[0])
            return (
                instance(owner) or owner
                if text(parts[-1]) == "prototype"
                else self.member(owner, text(parts[-1]))
            )
        if source := _required(node):
            module = self._module(file, source)
            return module and (self.exported(module.file, _WHOLE) or module)
        match node.type:
            case "this" | "this_type":
                return instance(_class_around(file, node))
            case "new_expression":
                made = self.value(file, part("constructor"))
                return made._replace(is_instance=True) if made and made.name else None
            case "call_expression":
                return self.called(self.value(file, part("function")))
            case "as_expression" if len(parts) == 2:
                return instance(self.value(file, parts[1]))
            case "generic_type" if len(parts) == 2:
                is_promise = text(parts[0]) == "Promise" and parts[1].named_child_count
                return self.value(file, parts[1].named_children[0] if is_promise else parts[0])
            case "union_type":
                return agreed(
                    self.value(file, each) for each in parts if text(each) not in ("null", "undefined")
                )
        return self.value(file, parts[0]) if node.type in _SHELLS and parts else None

    def imported_names(self, file: File) -> list[Node]:
        found: list[Node] = []
        pending = [each for each in file.root.named_children if each.type == "import_statement"]
        while pending:
            node = pending.pop()
            found += [node] if node.type == "identifier" else []
            pending += node.named_children
        return found

    def receiver(self, node: Node) -> Node | None:
        parent = node.parent
        parts = parts_of(parent) if parent and parent.type in _MEMBERS else []
        return parts[0] if len(parts) > 1 and parts[-1] == node else None

    def scopes(self, node: Node) -> Iterator[Node]:
        for scope, child in ancestors(node):
            is_own_name = scope.type in _DECLARATIONS and is_field(scope, "name", child)
            if not is_own_name and (
                scope.type in _BLOCKS or scope.type in _FUNCTIONS or scope.parent is None
            ):
                yield scope

    def bindings(self, file: File, scope: Node, name: str) -> list[Node]:
        return [
            node for node in file.mentions(name, scope) if node.type in _NAMES and self._home(node) == scope
        ]

    def bound(self, file: File, bindings: list[Node]) -> Thing | None:
        return agreed(
            self.unless_circular(file, node.id, partial(self._bound, file, node)) for node in bindings
        )

    def exported(self, file: File, name: str) -> Thing | None:
        return self.unless_circular(file, name, partial(self._exported, file, name))

    def bases(self, node: Node) -> list[Node]:
        clauses = [
            each for each in node.named_children if each.type in ("class_heritage", "extends_type_clause")
        ]
        listed = [
            each for clause in clauses for each in clause.named_children if each.type != "implements_clause"
        ]
        return [each.named_children[0] if each.type == "extends_clause" else each for each in listed]

    def field(self, owner: Thing, name: str) -> Thing | None:
        file, symbol = owner.file, owner.symbol
        values = []
        mentions = file.once(
            (owner.name, name), lambda: file.mentions(name, symbol.main.node) if symbol else []
        )
        for node in mentions:
            receiver, holder = self.receiver(node), node.parent or node
            above = holder.parent or holder
            if holder.type.endswith("_parameter") and holder.children[0] != node:  # `private cart: Cart`
                return self.held(file, holder)
            is_set = above.type == "assignment_expression" and is_field(above, "left", holder)
            right = above.child_by_field_name("right")
            if receiver and receiver.type == "this" and is_set and right and right.type != "null":
                values.append(self.value(file, right))
        found = agreed(values)
        return found if found and found.is_instance else None

    def held(self, file: File, definition: Node) -> Thing | None:
        part = definition.child_by_field_name
        if declared := part("type") or part("return_type"):
            return instance(self.value(file, declared))
        return self.value(file, part("value") or part("right"))

    def is_bare_parameter(self, binding: Node) -> bool:
        holder = binding.parent or binding
        is_parameter = holder.type in ("formal_parameters", "required_parameter", "arrow_function")
        return is_parameter and not holder.child_by_field_name("type")

    def _home(self, node: Node) -> Node | None:
        """The scope in which a node declares its name; None if it only uses it."""
        for parent, child in ancestors(node):
            kind = parent.type
            if kind in _PATTERN_LISTS or (
                kind in _PATTERN_FIELDS and is_field(parent, _PATTERN_FIELDS[kind], child)
            ):
                continue
            is_hidden = kind == "import_specifier" and parts_of(parent)[-1] != child
            declares = (
                kind == "formal_parameters"
                or (kind in _IMPORTS and not is_hidden)
                or is_field(
                    parent, "name" if kind in _DECLARATIONS else _BINDING_FIELDS.get(kind, "-"), child
                )
            )
            if not declares or (kind == "for_in_statement" and not parent.child_by_field_name("kind")):
                return None
            if parent.parent and parent.parent.type == "variable_declaration":  # `var` ignores blocks.
                return next(s for s in self.scopes(node) if s.type in _FUNCTIONS or s.parent is None)
            return next(self.scopes(node))
        return None

    def _bound(self, file: File, node: Node) -> Thing | None:
        holder = node.parent or node
        if holder.type in _IMPORTS:
            return self._imported(file, node)
        if holder.type in ("object_pattern", "pair_pattern"):
            return self._taken_apart(file, node if holder.type == "object_pattern" else holder)
        if not _imports(holder) and (name := file.defined_by(node)):
            return Thing(file, name)
        is_typed = holder.type.endswith("_parameter") and holder.child_by_field_name("type")
        return self.held(file, holder) if is_typed or holder.type == "variable_declarator" else None

    def _taken_apart(self, file: File, entry: Node) -> Thing | None:
        """An entry of `const {a, b: c} = value`."""
        declarator = entry.parent and entry.parent.parent
        if declarator is None or declarator.type != "variable_declarator":
            return None
        return self.member(self.held(file, declarator), text(entry.child_by_field_name("key") or entry))

    def _imported(self, file: File, node: Node) -> Thing | None:
        holder = node.parent or node
        source = next(
            filter(None, (above.child_by_field_name("source") for above, _ in ancestors(node))), None
        )
        if (module := source and self._module(file, source)) is None:
            return None
        if holder.type == "import_specifier":
            return self.member(module, text(parts_of(holder)[0]).strip("'\""))
        default = self.exported(module.file, "default") if holder.type == "import_clause" else None
        return default or self.exported(module.file, _WHOLE) or module

    def _passed_on(self, file: File, specifier: Node) -> Thing | None:
        """The `a` of `export {a as b}`."""
        statement, name = specifier.parent and specifier.parent.parent, parts_of(specifier)[0]
        if statement and (source := statement.child_by_field_name("source")):
            return self.member(self._module(file, source), text(name))
        return self.value(file, name)

    def _exported(self, file: File, name: str) -> Thing | None:
        exports, stars = file.once("exports", partial(_exports, file))
        if (node := exports.get(name)) is not None:
            if node.type == "export_specifier":
                return self._passed_on(file, node)
            if node.type == "string":
                return self._module(file, node)
            own = node.child_by_field_name("name")
            if defined := (own and file.defined_by(own)) or (node.type not in _NAMES and name):
                return Thing(file, defined) if file.outline.find(defined) else self.value(file, node)
            return self.value(file, node)
        if name in ("default", _WHOLE):
            return None
        symbol = file.outline.find(name)
        # A name that is private here does not hide one that is passed on.
        if symbol and (
            not stars or any(above.type == "export_statement" for above, _ in ancestors(symbol.main.node))
        ):
            return Thing(file, name)
        return agreed(filter(None, (self.member(self._module(file, each), name) for each in stars)))

    def _module(self, file: File, source: Node) -> Thing | None:
        found = specifiers.find(self.files, file.path, text(source)[1:-1])
        return Thing(found) if found else None


def _required(node: Node) -> Node | None:
    """The string in `require("…")` or `import("…")`."""
    if node.type != "call_expression" or node.named_child_count != 2:
        return None
    function, arguments = node.named_children
    source = parts_of(arguments)[0] if arguments.named_child_count else None
    return source if source and source.type == "string" and text(function) in ("require", "import") else None


def _imports(declarator: Node) -> bool:
    """Whether it is `a = require("…")` or `a = require("…").b`."""
    value = declarator.child_by_field_name("value")
    return bool(value and _required(value.named_children[0] if value.type in _MEMBERS else value))


def _exports(file: File) -> tuple[dict[str, Node], list[Node]]:
    """What is exported other than by declaring it under that name, and the sources of `export *`."""
    named: dict[str, Node] = {}
    stars: list[Node] = []
    for statement in file.root.named_children:
        part, first = statement.child_by_field_name, next(iter(statement.named_children), statement)
        if statement.type == "export_statement":
            words, source = [each.type for each in statement.children], part("source")
            if first.type == "export_clause":
                entries = (each for each in parts_of(first) if each.type == "export_specifier")
                named |= {text(each.named_children[-1]): each for each in entries}
            elif source and first.type == "namespace_export":
                named[text(first.children[-1])] = source
            elif source:
                stars.append(source)
            elif "default" in words or "=" in words:
                named["default" if "default" in words else _WHOLE] = (
                    part("declaration") or part("value") or first
                )
        elif first.type == "assignment_expression" and first.named_child_count > 1:
            left, right = text(parts_of(first)[0]), parts_of(first)[-1]
            if left == _WHOLE and right.type == "object":
                for entry in right.named_children:
                    key = entry.child_by_field_name("key") or entry.child_by_field_name("name") or entry
                    named[text(key).strip("'\"")] = entry.child_by_field_name("value") or entry
            elif left == _WHOLE or left.startswith((f"{_WHOLE}.", "exports.")):
                named[left if left == _WHOLE else left.rpartition("exports.")[2]] = right
    return named, stars


def _class_around(file: File, node: Node) -> Thing | None:
    """The class that `this` stands for; none inside an ordinary function, which has its own."""
    for above, _ in ancestors(node):
        if above.type in _CLASSES:
            symbol = next((each for each in file.outline.symbols if above in each.nodes), None)
            return Thing(file, symbol.name) if symbol else None
        is_method = above.type == "method_definition" and above.parent and above.parent.type == "class_body"
        if above.type in _FUNCTIONS and above.type != "arrow_function" and not is_method:
            return None
    return None
