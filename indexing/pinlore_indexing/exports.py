"""The names that a JavaScript or Python module exports in statements of their own."""

from collections.abc import Iterator

from tree_sitter import Node

from pinlore_indexing.naming import text

_DEFAULT = "default"
_NAMES = ("identifier", "shorthand_property_identifier")


def exports_of(root: Node, source: bytes) -> dict[str, set[str]] | None:
    """For each local name, the names that importers know it by. None if nothing at all is exported."""
    found: dict[str, set[str]] | None = None
    for statement in root.named_children:
        chain = _chain(statement) if source.find(b"exports", *statement.byte_range) >= 0 else []
        is_common_js = any(text(link).startswith(("exports.", "module.exports")) for link in chain[:-1])
        if is_common_js or statement.type == "export_statement":
            found = found or {}
            for local, public in _assigned(chain) if is_common_js else _listed(statement):
                found.setdefault(local, set()).add(public)
    return found


def forwarded(root: Node) -> Iterator[tuple[str, bool]]:
    """The names in `export { a } from "b"`. For `export *`, that statement's words."""
    for statement in root.named_children:
        if statement.type == "export_statement" and (source := statement.child_by_field_name("source")):
            clause = next((part for part in statement.named_children if "export" in part.type), None)
            if clause is None:
                yield f"* from {text(source)[1:-1]}", True
            for entry in clause.named_children if clause else ():
                if not entry.is_extra:
                    names = [each for each in entry.named_children if not each.is_extra]
                    yield text(names[-1] if names else entry), True


def python_names(root: Node) -> Iterator[tuple[str, bool]]:
    """The public names that `from` brings in, and whether `a as a` or `__all__` offers each."""
    listed = " ".join(text(each) for each in root.named_children if (each.text or b"").startswith(b"__all__"))
    for statement in root.named_children:
        if statement.type == "import_from_statement":
            for item in statement.children_by_field_name("name"):
                *_, name = words = text(item).split() or ["_"]
                is_listed = f"'{name}'" in listed or f'"{name}"' in listed
                if is_listed or not name.startswith("_"):
                    yield name, is_listed or words == [name, "as", name]


def _listed(statement: Node) -> Iterator[tuple[str, str]]:
    if statement.child_by_field_name("declaration") or statement.child_by_field_name("source"):
        return
    for part in statement.named_children:
        if part.type != "export_clause":
            yield from _mentioned(part, _DEFAULT)
            continue
        for entry in part.named_children:
            if name := entry.child_by_field_name("name"):
                yield text(name), text(entry.child_by_field_name("alias") or name).strip("'\"")


def _chain(statement: Node) -> list[Node]:
    """What stands on each side of the `=` signs of `var app = exports = module.exports = {}`."""
    links, node = [], next(iter(statement.named_children), None)
    while node and node.type in ("assignment_expression", "variable_declarator"):
        links.append(node.children[0])
        node = node.child_by_field_name("right") or node.child_by_field_name("value")
    return [*links, node] if node and statement.type != "export_statement" else []


def _assigned(chain: list[Node]) -> Iterator[tuple[str, str]]:
    """`exports.f = f` and `module.exports = { f }`."""
    aliases = [text(link) for link in chain[:-1] if link.type == "identifier" and text(link) != "exports"]
    for target in map(text, chain[:-1]):
        if target.startswith(("exports.", "module.exports")):
            name = target.rpartition(".")[2]
            public = _DEFAULT if name == "exports" else name
            yield from [] if name == "exports" else [(name, name)]
            yield from ((alias, public) for alias in aliases)
            yield from _mentioned(chain[-1], public)


def _mentioned(value: Node, public: str) -> Iterator[tuple[str, str]]:
    """The names in an exported value, such as `connect(App)`. What a function's body uses is not exported."""
    pending = [(value, public)]
    while pending:
        node, name = pending.pop()
        if node.type in _NAMES:
            yield text(node), name
        elif node.type == "object":
            for entry in node.named_children:
                key = entry.child_by_field_name("key") or entry.child_by_field_name("name") or entry
                own = text(key).strip("'\"")
                if name == _DEFAULT and key != entry:
                    yield own, own  # It may be defined on the spot.
                pending.append((entry, own if name == _DEFAULT else name))
        elif not node.child_by_field_name("body"):
            pending += [(child, name) for child in node.named_children]
        elif own_name := node.child_by_field_name("name"):
            yield text(own_name), name
