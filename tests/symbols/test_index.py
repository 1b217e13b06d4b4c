import os
import shutil

import pytest

from pinlore_indexing.symbol_index import SymbolIndex
from pinlore_indexing.workspace import Workspace, is_excluded
from tests.support import BILLING


def open_index(repo):
    return SymbolIndex(str(repo.root), repo.project.cache_file("symbols.db"))


def targets(found):
    return [symbol.target for symbol in found]


def test_lookups(shop):
    index = open_index(shop)
    index.refresh()
    total = ["shop/billing.py::Cart.total"]
    assert targets(index.named("total")) == targets(index.named("Cart.total")) == total
    assert index.named("Total") == index.named("art.total") == index.named("%") == []
    assert targets(index.starting_with("TOT")) == total
    assert index.starting_with("_") == index.starting_with("%") == []
    assert [(s.name, s.name_span[:2]) for s in index.in_file("shop/billing.py")] == [
        ("charge", (3, 4)),
        ("Cart", (9, 6)),
        ("Cart.total", (10, 8)),
    ]


def test_only_changed_files_are_parsed_again(shop):
    shop.write("a.py", "def a(): ...\n")
    assert open_index(shop).refresh() == 2
    index = open_index(shop)
    assert index.refresh() == 0
    shop.write("shop/billing.py", BILLING)
    shop.write("a.py", "def b(): ...\n")
    assert index.refresh() == 1
    assert (index.named("a"), targets(index.named("b"))) == ([], ["a.py::b"])
    (shop.root / "shop/billing.py").unlink()
    assert (index.refresh(), index.files(), index.named("charge")) == (0, ["a.py"], [])


def test_progress_and_cancellation(repo):
    for number in range(10):
        repo.write(f"m{number}.py", f"def f{number}(): ...\n")
    index, reports = open_index(repo), []
    assert index.refresh(lambda *report: reports.append(report), lambda: len(reports) == 3) == 3
    assert reports == [(1, 10), (2, 10), (3, 10)]
    assert index.refresh() == 7


@pytest.mark.parametrize("in_git", [True, False])
def test_what_is_not_indexed(repo, in_git):
    code = "function f() {}\n"
    repo.write(".gitignore", "out/\n*.gen.js\n")
    repo.write("lib/.gitignore", "/local.js\n!kept.gen.js\n")
    repo.write(".pinlore/ignore", "vendor/\n")
    for name in ("a", "out/a", "b.gen", "lib/local", "lib/kept.gen", "lib/vendor/a", "a.min"):
        repo.write(f"{name}.js", code)
    repo.write("bundle.js", code.strip() * 500)
    repo.write("huge.js", code * 200_000)
    repo.write("binary.js", b"\0" + code.encode())
    outside = repo.write("../outside/a.js", code)
    (repo.root / "link.js").symlink_to(outside)
    (repo.root / "linked").symlink_to(outside.parent)
    (repo.root / "loop.js").symlink_to("loop.js")
    os.mkfifo(repo.root / "pipe.js")
    if not in_git:
        shutil.rmtree(repo.root / ".git")
    index = open_index(repo)
    index.refresh()
    assert targets(index.named("f")) == ["a.js::f", "lib/kept.gen.js::f"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_people_save_them(repo, encoding):
    repo.write("a.py", "# Café\r\ndef crème(): ...\r\n".encode(encoding))
    index = open_index(repo)
    index.refresh()
    assert [symbol.name_span for symbol in index.named("crème")] == [(1, 4, 1, 10)]


@pytest.mark.parametrize("damage", [b"", b"not a database" * 100, None])
def test_a_damaged_index_is_rebuilt(shop, damage):
    index = open_index(shop)
    index.refresh()
    file = shop.project.cache_file("symbols.db")
    os.unlink(file) if damage is None else shop.write(file, damage)
    index.refresh()
    assert targets(index.named("charge")) == ["shop/billing.py::charge"]


def test_an_index_that_cannot_be_written_lives_in_memory(shop):
    index = SymbolIndex(str(shop.root), str(shop.root / "shop/billing.py/symbols.db"))
    index.refresh()
    assert targets(index.named("charge")) == ["shop/billing.py::charge"]


@pytest.mark.parametrize(
    ("lines", "excluded", "kept"),
    [
        ("secret.py", "a/secret.py", "a/secret.pyi"),
        ("/secret.py", "secret.py", "a/secret.py"),
        ("/*.pem", "a.pem", "a/a.pem"),
        ("keys/", "a/keys/b/c", "monkeys/a"),
        ("a/keys", "a/keys/b", "b/a/keys/b"),
        ("*.env\n!sample.env", "a/prod.env", "a/sample.env"),
        ("\ufeff# Keys\r\n\r\n./keys/**  \r\n", "keys/a", "# Keys"),
        ("keys\\prod", "keys/prod/a", "keys/test/a"),
        ("app/[id]/", "app/[id]/page.tsx", "app/page.tsx"),
    ],
)
def test_the_exclusion_list(repo, lines, excluded, kept):
    root = str(repo.root)
    assert not is_excluded(root, excluded)
    repo.write(".pinlore/ignore", lines.encode())
    assert (is_excluded(root, excluded), Workspace(root).is_excluded(kept)) == (True, False)
