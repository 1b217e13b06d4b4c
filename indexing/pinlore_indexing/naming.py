"""What a definition is called, and whether it is public: the places where languages differ."""

from tree_sitter import Node

from pinlore_indexing.languages import node_types

_NAME_FIELDS = ("name", "left", "key", "property")
_UNNAMED = {"secondary_constructor": "constructor", "indexer_declaration": "this"}


def text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def names(language: str, node: Node, links: int = 8) -> list[tuple[str, Node]]:
    """Each dotted name that a definition binds, with the node that spells its last part.

    Of a chain such as `a = b = c`, so many `links` are followed.
    """
    kind = node.type
    if language in ("c", "cpp") and (declarators := node.children_by_field_name("declarator")):
        return _made_by_macro(node) or [name for each in declarators for name in _spell(_declared(each))]
    if kind == "function_call_expression":
        return _php_constant(node)
    if language == "go":
        return _go_names(node)
    if kind in _UNNAMED:
        return [(_UNNAMED[kind], next(c for c in node.children if c.type == _UNNAMED[kind]))]
    if kind == "impl_item":
        return [(name.rpartition(".")[2], at) for name, at in _spell(node.child_by_field_name("type"))]
    if kind == "operator_declaration" and (operator := node.child_by_field_name("operator")):
        return [("operator" + text(operator), operator)]
    named = next(filter(None, map(node.child_by_field_name, _NAME_FIELDS)), None)
    if named is None and language in ("kotlin", "php", "lua"):
        named = next((c for c in node.named_children if c.type in _BARE_NAMES), None)
    found = _spell(named)
    if kind == "destructor_declaration":
        return [("~" + name, at) for name, at in found]
    if kind == "assignment_expression":
        found = [(_exported(name), at) for name, at in found if not name.startswith("this.")]
    elif named and named.type.endswith("_pattern") and not found and _is_exported(node):
        return _destructured(named)
    if kind in _CHAINED and (right := node.child_by_field_name("right")) and right.type == kind:
        return found + names(language, right, links - 1) if links and not node.has_error else found
    return found


_CHAINED = ("assignment", "assignment_expression")
_BARE_NAMES = ("identifier", "name", "variable_declaration", "variable_list")
_LISTS = ("pattern_list", "tuple_pattern", "variable_list", "left_assignment_list")
_FIRST_CHILD = ("type", "generic_type", "template_type", "template_function", "variable_declaration")
_LAST_CHILD = ("pointer_type", "reference_type", "dynamic_type", "variable_name")
_PATHS = node_types(
    "qualified_identifier nested_namespace_specifier scope_resolution nested_identifier member_expression "
    "dot_index_expression method_index_expression scoped_type_identifier"
)
_NO_NAME = ("attribute", "subscript", "object_pattern", "array_pattern", "subscript_expression", "call")


def _spell(node: Node | None) -> list[tuple[str, Node]]:
    while node and node.named_child_count and node.type in _FIRST_CHILD + _LAST_CHILD:
        node = node.named_children[0 if node.type in _FIRST_CHILD else -1]
    if node is None or node.start_byte == node.end_byte:
        return []
    kind = node.type
    parts = node.named_children
    if not parts and not node.child_count:
        return [(text(node).strip("`"), node)]
    if kind in _LISTS:
        return [found for part in parts if part.type not in (*_LISTS, "comment") for found in _spell(part)]
    if kind in _PATHS:
        return _path(node)
    if kind == "operator_cast":
        return [("operator " + text(parts[0]), node)]
    if kind == "string":
        return [(text(node)[1:-1], node)] if node.end_byte - node.start_byte > 2 else []
    if kind in _NO_NAME or kind in ("bracket_index_expression", "element_reference"):
        return []
    return [("".join(text(node).split()).strip("[]'\"") or "[]", node)]


def _path(node: Node) -> list[tuple[str, Node]]:
    steps: list[tuple[str, Node]] = []
    pending = [node]
    while pending:
        part = pending.pop()
        if part.type in _PATHS:
            pending += [child for child in reversed(part.named_children) if not child.is_extra]
        elif part.type in ("call_expression", "function_call") or not (step := _spell(part)):
            return []
        else:
            steps += step
    return [(".".join(name for name, _ in steps), steps[-1][1])] if steps else []


def _exported(name: str) -> str:
    """`module.exports.f` is `f`, and `Cart.prototype.total` is `Cart.total`."""
    return name.removeprefix("module.").removeprefix("exports.").replace(".prototype", "")


def _is_exported(declarator: Node) -> bool:
    statement = declarator.parent and declarator.parent.parent
    return statement is not None and statement.type == "export_statement"


def _destructured(pattern: Node) -> list[tuple[str, Node]]:
    """`export const { GET, POST: send } = handlers`"""
    parts = (part.child_by_field_name("value") or part for part in pattern.named_children)
    return [(text(part), part) for part in parts if part.type.endswith(("identifier", "identifier_pattern"))]


def _php_constant(call: Node) -> list[tuple[str, Node]]:
    """`define('LIMIT', 5)`"""
    function, arguments = call.named_children[0], call.named_children[-1].named_children
    name = arguments[0].named_child(0) if text(function) == "define" and len(arguments) > 1 else None
    is_literal = name and [part.type for part in name.named_children] == ["string_content"]
    return _spell(name.named_child(0)) if name and is_literal else []


def _made_by_macro(function: Node) -> list[tuple[str, Node]]:
    """`TEST(Cart, Adds) { ... }` is `Cart.Adds`."""
    if function.type != "function_definition" or not (heading := function.child_by_field_name("declarator")):
        return []
    macro, bare = function.child_by_field_name("type"), heading
    if macro is None and heading.named_child_count == 2:
        macro, bare = heading.named_children
    name, parts = text(macro) if macro else "", bare.named_children
    is_call = text(bare).startswith("(") and name.isupper() and (name == "TEST" or "_" in name)
    if not (is_call and parts and all(text(part).isidentifier() for part in parts)):
        return []
    last = (parts[-1].named_children or parts)[-1]
    return [(".".join(map(text, parts)), last)]


def _go_names(node: Node) -> list[tuple[str, Node]]:
    found = [(text(name), name) for name in node.children_by_field_name("name") if name.is_named]
    if receiver := node.child_by_field_name("receiver"):
        for parameter in receiver.named_children:
            for owner, _ in _spell(parameter.child_by_field_name("type")):
                return [(f"{owner}.{name}", at) for name, at in found]
    return [(name, at) for name, at in found if name != "_"]


def _declared(declarator: Node) -> Node:
    """The name at the heart of a C declarator."""
    while declarator.type.endswith("_declarator") and declarator.named_child_count:
        declarator = declarator.child_by_field_name("declarator") or declarator.named_children[-1]
    return declarator


def is_prototype(node: Node, name: Node) -> bool:
    """Whether a C declaration declares a function, rather than a pointer to one."""
    if node.type not in ("declaration", "field_declaration"):
        return False
    parent = name.parent
    while parent and parent.type in ("qualified_identifier", "template_function"):
        parent = parent.parent
    return parent is not None and parent.type == "function_declarator"


def is_public(language: str, name: str, words: set[str], owner: str, section: str) -> bool:
    """Whether code elsewhere may use a definition.

    `words` are its modifiers, `owner` the node type that it is a member of ("" at the top of a file),
    and `section` the last `private:` or the like before it.
    """
    if language == "python":
        is_special = name.startswith("__") and name.endswith("__")
        return section != "script" and (is_special or not name.startswith("_"))
    if language == "go":
        return name[:1].isupper()
    if language == "rust":
        return "pub" in words or owner in ("trait_item", "trait impl") or "macro_rules!" in words
    if language == "csharp":
        shown = not words.isdisjoint(("public", "protected", "internal"))
        return shown or ("private" not in words and owner in ("", "interface_declaration"))
    if language in ("c", "cpp"):
        return section != "private" and ("static" not in words or owner not in ("", "namespace_definition"))
    if language == "bash":
        return not name.startswith("_")
    return section != "private" and words.isdisjoint(("private", "local")) and not name.startswith("#")
