import pytest

from tests.lsp.editing import ERROR, WARNING, summary

FILE, CHARGE = "shop/billing.py", "shop/billing.py::charge"
RECORD = ".pinlore/memories/typed.md"


def record(front):
    return f"---\n{front}\n---\nMobile clients call this.\n"


@pytest.mark.parametrize(
    ("front", "severity", "line", "words"),
    [
        (f"anchors: {CHARGE}\nprotekt: signature", WARNING, 2, "Did you mean `protect`"),
        ("kind: fact\nstatus: actve", ERROR, 2, "Did you mean `active`"),
        (f"kind: fact\nanchors:\n  - {FILE}::chrge", WARNING, 3, f"Did you mean `{CHARGE}`"),
        ("format: 9", ERROR, 1, "Upgrade Pinlore"),
        ("kind: fact\nforbid_pattern: float($A)\nexample: int(1)", WARNING, 2, "example"),
        ("<<<<<<< HEAD\nkind: fact\n=======\nkind: state\n>>>>>>> other", ERROR, 1, "merge conflict"),
    ],
)
def test_a_bad_field_is_marked_as_it_is_typed(shop, editor, front, severity, line, words):
    assert editor.open(RECORD, record(f"Kind: Decision\nanchors: {CHARGE}")) == []
    (found,) = editor.type(RECORD, editor.texts[RECORD], record(front))
    assert (found["severity"], found["range"]["start"]["line"]) == (severity, line)
    assert words in found["message"]


def test_a_damaged_record_is_reported_while_closed_and_stops_no_other(shop, editor):
    shop.add("Sums the lines.", f"{FILE}::Cart.total")
    editor.open(FILE)
    shop.write(RECORD, record("kind: fact\nenforce: blok"))
    assert summary(editor.diagnostics(RECORD)) == [(ERROR, None, 2)]
    assert "Sums" in editor.hover(FILE, "def to‸tal")
    shop.write(RECORD, record("kind: fact"))
    editor.until(lambda: editor.diagnostics(RECORD) == [])


def test_an_id_that_is_taken(shop, editor):
    other = shop.add("Sums the lines.")
    (found,) = editor.open(RECORD, record(f"kind: fact\nid: {other.id}"))
    assert other.file in found["message"] and found["range"]["start"]["line"] == 2


@pytest.mark.parametrize(
    ("typed", "offered", "not_offered"),
    [
        ("kind: fact\npro‸", "protect: ", "kind: "),
        ("protect: ‸", "compatible", "block"),
        ("Enforce: b‸", "block", "content"),
        ("anchors:\n  - sh‸", FILE, "kind: "),
        ("anchors:\n  - tot‸", f"{FILE}::Cart.total", CHARGE),
        (f"anchors: [a.py, {FILE}::‸", CHARGE, FILE),
        (f"anchors:\n- {FILE}::Cart.‸", f"{FILE}::Cart.total", CHARGE),
    ],
)
def test_completion(shop, editor, typed, offered, not_offered):
    editor.open(RECORD, record(typed.replace("‸", "")))

    def offers():
        items = editor.ask("textDocument/completion", RECORD, typed)["items"]
        return {each["textEdit"]["newText"]: each["textEdit"]["range"] for each in items}

    where = editor.until(lambda: offers().get(offered))
    replaced = editor.texts[RECORD].split("\n")[where["start"]["line"]][where["start"]["character"] :]
    assert not_offered not in offers() and " " not in replaced and replaced.lower() in offered.lower()


def test_nothing_is_completed_in_the_text_or_in_code(shop, editor):
    editor.open(RECORD, record("kind: fact"))
    editor.open(FILE)
    assert editor.ask("textDocument/completion", RECORD, "Mob‸ile") is None
    assert editor.ask("textDocument/completion", FILE, "rece‸ipt") is None
    assert editor.ask("textDocument/definition", FILE, "rece‸ipt") is None


def test_an_anchor_leads_to_where_its_code_is_now(shop, editor):
    memory = shop.add("Both matter.", CHARGE, f"{FILE}::Cart.total")
    shop.replace(FILE, "def charge(", "def charge_order(")
    (moved,) = editor.open(memory.file)
    assert f"now `{CHARGE}_order`" in moved["message"]

    def lines(place):
        found = editor.ask("textDocument/definition", memory.file, place)
        assert {each["uri"] for each in found} == {editor.uri(FILE)}
        return [each["range"]["start"]["line"] for each in found]

    assert (lines("::charge"), lines("::Cart.total"), lines("Both matter")) == ([3], [10], [3, 10])


def test_a_key_explains_itself(shop, editor):
    editor.open(RECORD, record("status: active"))
    assert "active memory" in editor.hover(RECORD, "sta‸tus")
