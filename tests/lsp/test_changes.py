"""What other processes and git do under a running server."""

import shutil
from pathlib import Path

import pytest

from tests.lsp.editing import ERROR, summary
from tests.support import BILLING, Repo

FILE, CHARGE = "shop/billing.py", "shop/billing.py::charge"


def tree(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_nothing_is_written_where_nothing_was_recorded(bare_repo, editor, tmp_path):
    bare_repo.write(FILE, BILLING)
    bare_repo.commit()
    plain = tmp_path / "plain"
    plain.mkdir()
    (plain / "a.py").write_text(BILLING)
    before = tree(tmp_path), tree(bare_repo.home)
    for path in (FILE, plain / "a.py"):
        assert editor.open(path) == editor.type(path, "(order, ", "(") == []
        assert editor.hover(path, "charge") == "" and editor.actions(path, "charge")
        for name in ("memories", "review", "handoff", "activity", "context", "status"):
            editor.pinlore(name, uri=editor.uri(path))
        editor.pinlore("search", query="charge")
    assert (tree(tmp_path), tree(bare_repo.home)) == before


def test_the_first_memory_a_hand_edit_and_archiving_arrive_unasked(bare_repo, editor):
    bare_repo.write(FILE, BILLING)
    bare_repo.commit()
    editor.open(FILE)
    editor.type(FILE, "(order, ", "(")
    memory = bare_repo.add("Mobile clients call this.", CHARGE, protect="signature", enforce="block")
    editor.until(lambda: summary(editor.diagnostics(FILE)) == [(ERROR, memory.id, 3)])
    assert {"root": editor.uri()} in editor.changes
    bare_repo.replace(memory.file, "enforce: block", "enforce: advise")
    editor.until(lambda: editor.diagnostics(FILE)[0]["severity"] != ERROR)
    bare_repo.cli("archive", memory.id)
    editor.until(lambda: editor.diagnostics(FILE) == [])
    assert editor.hover(FILE, "cha‸rge") == ""


def test_a_move_by_another_process_is_followed(shop, editor):
    shop.write("app.py", "from shop.payments import charge\n")
    shop.add("Mobile clients call this.", CHARGE)
    editor.open("app.py")
    assert editor.hover("app.py", "cha‸rge") == ""
    shop.git("mv", FILE, "shop/payments.py")
    editor.until(lambda: "followed from" in editor.hover("app.py", "cha‸rge"))


def test_branches_switch_in_the_middle_of_requests(shop, editor):
    shop.git("switch", "-qc", "feature")
    shop.add("Shared on the branch.", CHARGE)
    shop.add("Kept for the branch.", CHARGE, layer="task")
    shop.commit()
    editor.open(FILE)
    for branch in ("main", "feature") * 4 + ("main",):
        shop.git("switch", "-q", branch)
        editor.type(FILE, "", "\n", wait=False)
        editor.hover(FILE, "cha‸rge")
        assert editor.pinlore("review") == []
    editor.until(lambda: editor.hover(FILE, "cha‸rge") == "")
    shop.git("switch", "-q", "feature")
    editor.until(lambda: editor.hover(FILE, "cha‸rge").count("the branch.") == 2)
    assert shop.git("status", "--short") == ""


@pytest.mark.parametrize(
    "harm",
    [
        lambda cache: shutil.rmtree(cache, ignore_errors=True),
        lambda cache: [file.write_bytes(b"") for file in cache.glob("*.db")],
        lambda cache: [file.write_bytes(b"junk" * 5000) for file in cache.glob("*.db")],
    ],
    ids=["deleted", "truncated", "overwritten"],
)
def test_derived_files_are_rebuilt(repo, editor, harm):
    repo.write("pay/pay.go", "package pay\n\nfunc Charge(n int) int { return n }\n")
    repo.write("main.go", "package main\n\nfunc main() { pay.Charge(1) }\n")
    repo.add("Amounts are in cents.", "pay/pay.go::Charge")
    editor.open("main.go")
    editor.until(lambda: "cents" in editor.hover("main.go", "Cha‸rge"))
    harm(Path(repo.project.cache_dir))
    editor.until(lambda: "cents" in editor.hover("main.go", "Cha‸rge"))
    editor.command("record", text="Never negative.", anchors=["pay/pay.go::Charge"])
    editor.until(lambda: all(word in editor.hover("main.go", "Cha‸rge") for word in ("cents", "negative")))
    assert editor.pinlore("status")[0]["memories"] == 2


def test_each_folder_has_its_own_memories(shop, editor, tmp_path):
    other = Repo.create(tmp_path / "other")
    other.write(FILE, BILLING)
    shop.add("In the shop.", CHARGE)
    editor.add_folder(other.root)
    editor.open(FILE)
    editor.open(other.root / FILE)
    editor.command("record", uri=other.root.as_uri(), text="In the other.", anchors=[CHARGE])
    here, there = editor.hover(FILE, "cha‸rge"), editor.hover(other.root / FILE, "cha‸rge")
    assert [
        "In the shop" in here,
        "In the other" in here,
        "In the shop" in there,
        "In the other" in there,
    ] == [1, 0, 0, 1]
    assert [each["root"] for each in editor.pinlore("status")] == [editor.uri(), other.root.as_uri()]
    editor.remove_folder(other.root)


def test_one_file_in_two_spellings_is_one_document_and_answers_use_the_clients(shop, editor, tmp_path):
    memory = shop.add("Retrying charges twice.", CHARGE, kind="pitfall")
    (link := tmp_path / "link").symlink_to(shop.root)
    editor.add_folder(link)
    spelled = (link / FILE).as_uri().replace("billing", "%62illing")
    assert editor.open(spelled, "\n" + BILLING)[0]["range"]["start"]["line"] == 4
    (found,) = editor.pinlore("memories", uri=editor.uri(FILE))
    assert (found["memory"]["id"], found["memory"]["location"]["uri"]) == (memory.id, spelled)
    assert found["range"]["start"]["line"] == 4
    editor.remove_folder(link)


def test_the_editor_says_when_the_gate_is_off(shop, editor, tmp_path):
    assert shop.cli("install", "claude-code", "--yes").status == 0
    assert editor.pinlore("status")[0]["warnings"] == []
    shop.write(".claude/settings.local.json", '{"disableAllHooks": true}')
    editor.remove_folder(shop.root)
    editor.add_folder(shop.root)
    (warning,) = editor.pinlore("status")[0]["warnings"]
    assert "off" in warning
    editor.until(lambda: f"Pinlore: {warning}" in editor.messages)
