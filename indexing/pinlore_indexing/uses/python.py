"""Python's scopes and imports."""

import posixpath
import sys
from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from pinlore_indexing.languages import LANGUAGES, node_types
from pinlore_indexing.naming import text
from pinlore_indexing.symbols import Outline
from pinlore_indexing.uses.files import File, folders_above
from pinlore_indexing.uses.scopes import Scopes, Thing, agreed, ancestors, instance, is_field, parts_of

_PYTHON = next(language for language in LANGUAGES if language.name == "python")
_FUNCTIONS = ("function_definition", "lambda")
_COMPREHENSIONS = node_types(
    "list_comprehension set_comprehension dictionary_comprehension generator_expression"
)
_ASSIGNMENTS = ("assignment", "named_expression")
_IMPORTS = ("import_statement", "import_from_statement")
_PATTERNS = node_types(
    "pattern_list tuple_pattern list_pattern list_splat_pattern dictionary_splat_pattern tuple list "
    "list_splat"
)
_BINDING_FIELDS = {
    "function_definition": "name",
    "class_definition": "name",
    "default_parameter": "name",
    "typed_default_parameter": "name",
    "named_expression": "name",
    "assignment": "left",
    "augmented_assignment": "left",
    "for_statement": "left",
    "for_in_clause": "left",
}
_BINDING_LISTS = ("parameters", "lambda_parameters", "typed_parameter", "as_pattern_target", "splat_pattern")
_PARAMETERS = (
    "parameters",
    "lambda_parameters",
    "typed_parameter",
    "default_parameter",
    "typed_default_parameter",
)
_WRAPPING_TYPES = ("Optional", "Final", "ClassVar", "Annotated", "type", "Type")


class Python(Scopes):
    def named(self, file: File, node: Node) -> Thing | None:
        parent = node.parent
        if parent is None or node.type != "identifier":
            return None
        if statement := _import_of(node):
            return self._imported(file, statement, node)
        if self.receiver(node):
            return self.value(file, parent)
        if parent.type in ("keyword_argument", "keyword_pattern") and parts_of(parent)[0] == node:
            return None
        # A local variable that was given a symbol's value is not that symbol.
        is_local = (
            each.parent and each.parent.type in _ASSIGNMENTS and not file.defined_by(each)
            for each in self.find(file, node)
        )
        return None if any(is_local) else self.value(file, node)

    def value(self, file: File, node: Node | None) -> Thing | None:
        self.step()
        if node is None:
            return None
        part = node.child_by_field_name
        match node.type:
            case "identifier":
                bindings = self.find(file, node)
                return self.bound(file, bindings) if bindings else self._from_stars(file, text(node))
            case "attribute" if (owner := part("object")) and (name := part("attribute")):
                if text(owner).startswith("super(") and text(owner).endswith(")"):
                    return self.inherited(_class_around(file, node), text(name))
                return self.member(self.value(file, owner), text(name))
            case "call":
                return self.called(self.value(file, part("function")))
            case "parenthesized_expression" | "await" | "type" if node.named_child_count:
                return self.value(file, next(iter(parts_of(node)), None))
        return None

    def imported_names(self, file: File) -> list[Node]:
        statements = (each for each in file.root.named_children if each.type in _IMPORTS)
        names = (name for each in statements for name in each.children_by_field_name("name"))
        return [name.named_children[-1] for name in names if name.named_child_count]

    def receiver(self, node: Node) -> Node | None:
        parent = node.parent
        is_member = parent and parent.type == "attribute" and is_field(parent, "attribute", node)
        return parent.child_by_field_name("object") if parent and is_member else None

    def scopes(self, node: Node) -> Iterator[Node]:
        is_first, is_parameter = True, _is_parameter(node)
        for scope, child in ancestors(node):
            # Defaults, annotations and bases belong to the scope outside. A class's names are not inherited.
            inside = is_field(scope, "body", child)
            is_function = scope.type in _FUNCTIONS and (inside or (is_first and is_parameter))
            is_class = scope.type == "class_definition" and inside and is_first
            if is_function or is_class or scope.type in _COMPREHENSIONS or scope.parent is None:
                is_first = False
                yield scope

    def bindings(self, file: File, scope: Node, name: str) -> list[Node]:
        found = []
        for node in file.mentions(name, scope):
            kind = node.parent.type if node.parent else ""
            is_declared = kind in ("global_statement", "nonlocal_statement")
            if node.type == "identifier" and (is_declared or _binds(node)):
                scopes = (
                    s
                    for s in self.scopes(node)
                    if kind != "named_expression" or s.type not in _COMPREHENSIONS
                )
                if next(scopes, None) == scope:
                    if is_declared and scope.parent:
                        return self.bindings_once(file, file.root, name) if kind == "global_statement" else []
                    found += [] if is_declared else [node]
        return found

    def bound(self, file: File, bindings: list[Node]) -> Thing | None:
        values = []
        for node in bindings:
            holder = node.parent or node
            right = holder.child_by_field_name("right") or holder.child_by_field_name("value")
            is_typed = holder.child_by_field_name("type")
            if statement := _import_of(node):
                values.append(self._imported(file, statement, node))
            elif right and right.type == "none" and len(bindings) > 1 and not is_typed:
                continue  # A stand-in until the real value comes.
            elif name := file.defined_by(node):
                values.append(Thing(file, name))
            elif is_typed:
                return self.held(file, holder)
            elif holder.type in _ASSIGNMENTS:
                values.append(self.unless_circular(file, node.id, partial(self.value, file, right)))
            else:
                values.append(self._self_or_entered(file, node))
        return agreed(values)

    def exported(self, file: File, name: str) -> Thing | None:
        def own() -> Thing | None:
            bindings = self.bindings_once(file, file.root, name)
            return self.bound(file, bindings) if bindings else self._from_stars(file, name)

        found = self.unless_circular(file, name, own)
        folder, _, own_name = file.path.rpartition("/")
        return found or (self._module_at(folder, [name]) if own_name.startswith("__init__.") else None)

    def bases(self, node: Node) -> list[Node]:
        listed = node.child_by_field_name("superclasses")
        bases = parts_of(listed) if listed else []
        return [base.named_children[0] if base.type == "subscript" else base for base in bases]

    def field(self, owner: Thing, name: str) -> Thing | None:
        file = owner.file
        assignments = file.once((owner.name, name), partial(self._assignments, owner, name))
        declared = [each for each in assignments if each.child_by_field_name("type")]
        found = agreed(self.held(file, each) for each in declared or assignments)
        return found if found and found.is_instance else None

    def held(self, file: File, definition: Node) -> Thing | None:
        part = definition.child_by_field_name
        if declared := part("type") or part("return_type"):
            return instance(self._type(file, declared))
        return self.value(file, part("right"))

    def is_bare_parameter(self, binding: Node) -> bool:
        return _is_parameter(binding) and not (binding.parent and binding.parent.child_by_field_name("type"))

    def _assignments(self, owner: Thing, name: str) -> list[Node]:
        """Each `self.name = …` in a class, except those to None."""
        found, symbol = [], owner.symbol
        for node in owner.file.mentions(f"self.{name}", symbol.main.node) if symbol else ():
            statement = node.parent
            right = statement and statement.child_by_field_name("right")
            is_set = statement and statement.type == "assignment" and is_field(statement, "left", node)
            if statement and is_set and not (right and right.type == "none"):
                found.append(statement)
        return found

    def _type(self, file: File, node: Node) -> Thing | None:
        self.step()
        parts = [each for each in node.named_children if text(each) != "None"]
        if node.type == "string" and len(parts) == 3 and text(parts[1]).isidentifier():
            return self.exported(file, text(parts[1]))
        if node.type in ("type", "binary_operator", "union_type", "type_parameter"):
            return (
                self._type(file, parts[0])
                if len(parts) == 1 or (parts and node.type == "type_parameter")
                else None
            )
        if node.type in ("subscript", "generic_type") and len(parts) > 1:
            return self._type(file, parts[text(parts[0]).rpartition(".")[2] in _WRAPPING_TYPES])
        return (
            _class_around(file, node) if text(node).rpartition(".")[2] == "Self" else self.value(file, node)
        )

    def _self_or_entered(self, file: File, node: Node) -> Thing | None:
        """A method's first parameter, or the name in `with Class() as name`."""
        holder = node.parent or node
        outer = holder.parent or holder
        if holder.type == "parameters" and parts_of(holder)[0] == node and text(node) in ("self", "cls"):
            return instance(_class_around(file, node))
        if holder.type == "as_pattern_target" and outer.parent and outer.parent.type == "with_item":
            return self.result(self.member(self.value(file, parts_of(outer)[0]), "__enter__"))
        return None

    def _imported(self, file: File, statement: Node, node: Node) -> Thing | None:
        holder = node.parent or node
        if holder.type == "aliased_import":
            steps = text(parts_of(holder)[0]).split(".")
        else:
            steps = [text(each) for each in parts_of(holder) if each.start_byte <= node.start_byte]
        source = statement.child_by_field_name("module_name")
        if source is None:
            return self._module(file, ".".join(steps))
        if node.end_byte <= source.end_byte:
            return None
        return self.member(self._module(file, text(source)), steps[0])

    def _from_stars(self, file: File, name: str) -> Thing | None:
        for statement in reversed(file.once("stars", lambda: _star_imports(file))):
            source = statement.child_by_field_name("module_name")
            module = self._module(file, text(source)) if source and not name.startswith("_") else None
            if found := self.member(module, name):
                return found
        return None

    def _module(self, file: File, spelled: str) -> Thing | None:
        spelled = "".join(spelled.split())
        steps = [step for step in spelled.split(".") if step]
        folders = folders_above(file.path)
        if dots := len(spelled) - len(spelled.lstrip(".")):
            return self._module_at(folders[dots - 1], steps) if dots <= len(folders) else None
        if not steps or steps[0] in sys.stdlib_module_names:
            return None
        roots = [each for each in folders if not (each and self.files.exists(f"{each}/__init__.py"))]
        elsewhere = self.files.packages.get(steps[0], [])
        found = (
            self._module_at(root, steps)
            for root in [*roots, "src", *(elsewhere if len(elsewhere) == 1 else ())]
        )
        return next(filter(None, found), None)

    def _module_at(self, folder: str, steps: list[str]) -> Thing | None:
        base = posixpath.join(folder, *steps)
        package = posixpath.join(base, "__init__")
        for path in (f"{package}.py", *([f"{base}.py", f"{base}.pyi"] if steps else []), f"{package}.pyi"):
            if file := self.files.get(path):
                return Thing(file)
        if not self.files.is_folder(base):
            return None
        return Thing(File(f"{package}.py", Outline(_PYTHON, b"")))  # A package without a file of its own.


def _import_of(node: Node) -> Node | None:
    for _, (above, _) in zip(range(3), ancestors(node), strict=False):
        if above.type in _IMPORTS:
            return above
    return None


def _star_imports(file: File) -> list[Node]:
    stars = (node.parent for node in file.mentions("*", file.root))
    return [star.parent for star in stars if star and star.parent and star.type == "wildcard_import"]


def _is_parameter(node: Node) -> bool:
    parent = node.parent
    if parent and parent.type.endswith("splat_pattern"):
        node, parent = parent, parent.parent
    if parent is None or parent.type not in _PARAMETERS:
        return False
    return parent.type.endswith("parameters") or parts_of(parent)[0] == node


def _binds(node: Node) -> bool:
    if statement := _import_of(node):
        holder = node.parent or node
        if holder.type == "aliased_import":
            return True
        return holder in statement.children_by_field_name("name") and parts_of(holder)[0] == node
    for parent, child in ancestors(node):
        if parent.type == "dotted_name":  # A capture in a `case`.
            return parent.named_child_count == 1 and bool(
                parent.parent and parent.parent.type != "class_pattern"
            )
        if parent.type == "type" and parent.parent and parent.parent.type == "type_alias_statement":
            return is_field(parent.parent, "left", parent)
        if parent.type == "as_pattern":
            return parts_of(parent)[0] != child
        if parent.type not in _PATTERNS:
            return parent.type in _BINDING_LISTS or is_field(
                parent, _BINDING_FIELDS.get(parent.type, "-"), child
            )
    return False


def _class_around(file: File, node: Node) -> Thing | None:
    for above, _ in ancestors(node):
        if above.type == "class_definition" and (name := above.child_by_field_name("name")):
            return Thing(file, found) if (found := file.defined_by(name)) else None
    return None
