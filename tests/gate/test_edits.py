"""File tools: edits, writes, deletions, patches, notebooks and reads."""

import json
import os

import pytest

from pinlore_guard.gate.actions import (
    ApplyPatch,
    DeleteFile,
    EditFile,
    EditNotebook,
    ReadFile,
    Replacement,
    WriteFile,
)
from pinlore_guard.gate.places import may_be_secret
from tests.gate.shop import BILLING


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("shop/billing.py", "retries=3):", "retries=3, currency='EUR'):", "deny protect"),
        ("shop/billing.py", "log.warning", "log.error", "pass"),
        ("shop/billing.py", "return len(self.rows)", "return None", "deny protect"),
        ("shop/billing.py", "# whole cents only", "# whole cents", "pass"),
        ("shop/billing.py", "return False", "print('gave up')", "deny forbid-call"),
        ("shop/legacy.py", "* 2", "* 3", "pass"),
        ("web/client.ts", "limit = 20", "limit = 50", "ask protect"),
        ("migrations/0001_init.sql", "INTEGER", "TEXT", "deny protect"),
        ("migrations/0003_draft.sql", "TABEL", "TABLE", "pass"),
        ("shop/billing.py", "no such text", "print(1)", "pass"),
        # Hosts forgive wrong indentation and curly quotes, so the gate must find the same place.
        (
            "shop/billing.py",
            "self.rows.append((account, cents))\nreturn len(self.rows)",
            "pass",
            "deny protect",
        ),
        ("shop/billing.py", "log.warning(“attempt", 'print("attempt', "deny forbid-call"),
        ("shop/new.py", "", "print(1)\n", "deny forbid-call"),
        (".claude/settings.json", "{}", '{"disableAllHooks": true}', "deny self-approval"),
        (".pre-commit-config.yaml", "  - id: pinlore\n", "", "deny self-approval"),
        (".pre-commit-config.yaml", "  - id: ruff\n", "", "pass"),
    ],
)
def test_edit(shared, path, old, new, expected):
    assert shared.outcome(shared.edit(path, old, new)) == expected


def test_a_refusal_gives_the_rule_its_reason_and_what_to_do(shared):
    verdict = shared.judge(shared.edit("shop/billing.py", "retries=3", "retries=5"))
    (rule,) = [rule for rule in shared.store().rules() if "Mobile" in rule.text]
    assert verdict.memory_ids == [rule.id]
    for part in (rule.id, "Mobile clients call charge()", "retries=5", "Instead: Keep the signature"):
        assert part in verdict.text()


def test_replacements_build_on_each_other(shared):
    there, back = Replacement("retries=3", "retries=5"), Replacement("retries=5", "retries=3")
    assert shared.outcome(EditFile(shared.path("shop/billing.py"), [there, back])) == "pass"
    assert shared.outcome(EditFile(shared.path("shop/billing.py"), [back, there])) == "deny protect"


def test_replacing_everywhere_reaches_past_the_first_match(shared):
    path = shared.path("shop/billing.py")
    assert shared.outcome(EditFile(path, [Replacement("ledger", "book")])) == "pass"
    assert shared.outcome(EditFile(path, [Replacement("return ", "return not ")])) == "pass"
    assert shared.outcome(EditFile(path, [Replacement("return ", "return not ", True)])) == "deny protect"


@pytest.mark.parametrize("saved", [BILLING.replace("\n", "\r\n").encode(), BILLING.encode("utf-8-sig")])
def test_line_ends_and_byte_order_marks_change_no_verdict(shop, saved):
    shop.write("shop/billing.py", saved)
    heading = "def charge(order, *, retries=3):\n    for"
    assert shop.outcome(shop.edit("shop/billing.py", heading, "def charge(x):\n    for")) == "deny protect"
    assert shop.outcome(shop.edit("shop/billing.py", heading, heading.replace("\n", "\n\n"))) == "pass"
    assert shop.outcome(WriteFile(shop.path("shop/billing.py"), BILLING)) == "pass"
    patch = "*** Update File: shop/billing.py\n-def charge(order, *, retries=3):\n+def charge(x):\n"
    assert shop.outcome(ApplyPatch(patch.replace("\n", "\r\n"), str(shop.root))) == "deny protect"
    assert shop.outcome("sed -i s/retries=3/retries=5/ shop/billing.py") == "deny protect"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "*** Update File: shop/billing.py\n@@ class Ledger:\n-        return len(self.rows)",
            "deny",
        ),
        (
            "*** Update File: shop/billing.py\n@@\n def refund(order):\n-    return order.pay(-1)\n+    pass",
            "pass",
        ),
        ("*** Update File: shop/billing.py\n@@\n-def charge(order, *, retries=3):  \n+def charge():", "deny"),
        ("*** Update File: shop/billing.py\n@@\n-no such line\n+print(1)", "pass"),
        ("*** Update File: shop/billing.py\n@@\n+print(1)", "deny"),
        ("*** Update File: shop/billing.py\n*** Move to: shop/payments.py", "deny"),
        ("*** Update File: scripts/seed.py\n*** Move to: scripts/fill.py", "pass"),
        ("*** Update File: scripts/seed.py\n*** Move to: .pinlore/memories/a.md", "deny"),
        ("*** Add File: notes.md\n+Fine\n*** Delete File: migrations/0001_init.sql", "deny"),
        ("*** Add File: notes.md\n+*** Delete File: migrations/0001_init.sql", "pass"),
        ("*** Add File: ../outside.md\n+Text", "ask"),
        ("*** Delete File: README.md", "ask"),
        ("*** Delete File: scripts/seed.py", "pass"),
    ],
)
def test_patch(shared, body, expected):
    patch = ApplyPatch(f"*** Begin Patch\n{body}\n*** End Patch\n", str(shared.root))
    assert shared.judge(patch).decision == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("shop/billing.py", "deny protect"),
        ("migrations/0002_total.sql", "pass"),
        (".pinlore/memories/mine.md", "deny self-approval"),
        (".PINLORE/config.toml", "deny self-approval"),
        ("docs/.pinlore.md", "pass"),
        (".github/hooks/off.json", "deny self-approval"),
        (".github/workflows/ci.yml", "pass"),
        ("~/.codex/hooks.json", "deny self-approval"),
        ("~/.bashrc", "ask write-outside"),
        ("shop/../../neighbour.txt", "ask write-outside"),
        ("~/.claude/plans/plan.md", "pass"),
        ("/tmp/notes.txt", "pass"),
    ],
)
def test_write(shared, path, expected):
    assert shared.outcome(WriteFile(shared.path(os.path.expanduser(path)), "x = 1\n")) == expected


def test_the_refusal_of_a_write_to_the_store_points_to_remember(shared):
    verdict = shared.judge(WriteFile(shared.path(".pinlore/memories/mine.md"), "Anything goes.\n"))
    assert "`remember`" in verdict.text()


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (".env", "ask"),
        ("web/.env.local", "ask"),
        ("prod.env", "ask"),
        ("server.pem", "ask"),
        ("~/.ssh/deploy", "ask"),
        ("~/.aws/credentials", "ask"),
        ("~/.netrc", "ask"),
        (".env.example", "pass"),
        (".env.local.sample", "pass"),
        ("web/env.ts", "pass"),
        ("shop/id_rsa_parser.py", "pass"),
        ("scripts/ca.pem", "pass"),
        ("~/.ssh/deploy.pub", "pass"),
        ("~/.ssh/known_hosts", "pass"),
        ("/etc/hosts", "pass"),
    ],
)
def test_read(shared, path, expected):
    assert expected == "pass" or any(map(may_be_secret, path.split("/")))
    assert shared.judge(ReadFile(shared.path(os.path.expanduser(path)))).decision == expected


def test_links_are_resolved_first(shop):
    home = os.path.expanduser("~")
    for link, target in {
        "plain": ".env",
        "out": home,
        "notes": ".pinlore",
        "b.py": "shop/billing.py",
    }.items():
        os.symlink(target, shop.path(link))
    assert shop.outcome(ReadFile(shop.path("plain"))) == "ask secret-file"
    assert shop.outcome(WriteFile(shop.path("out/notes.txt"), "")) == "ask write-outside"
    assert shop.outcome(WriteFile(shop.path("notes/memories/a.md"), "")) == "deny self-approval"
    assert shop.outcome(shop.edit("b.py", "retries=3", "retries=5")) == "deny protect"
    assert shop.outcome("rm -rf out/") == "deny destroy-system"
    shop.write(".git/info/exclude", "out\n")
    assert shop.outcome("rm -rf out") == "pass"


def test_hook_settings_kept_among_dotfiles_are_still_protected(shared, tmp_path, monkeypatch):
    (tmp_path / "dotfiles" / "claude").mkdir(parents=True)
    (tmp_path / ".claude").symlink_to(tmp_path / "dotfiles" / "claude")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert shared.outcome("echo {} > ~/dotfiles/claude/settings.json") == "deny self-approval"


def test_binary_and_large_files_are_guarded_too(shop):
    shop.write("migrations/logo.png", b"\x89PNG\0\0" + bytes(range(256)))
    shop.write("migrations/dump.sql", b"SELECT 1;\n" * 300_000)
    shop.commit()
    assert shop.outcome(DeleteFile(shop.path("migrations/logo.png"))) == "deny protect"
    assert shop.outcome(DeleteFile(shop.path("migrations/dump.sql"))) == "deny protect"
    assert shop.outcome(shop.edit("migrations/dump.sql", "1", "2")) == "ask unknown-result"
    assert shop.outcome("cp migrations/logo.png /tmp/logo.png") == "pass"


def test_notebook(shop):
    cells = [{"id": "a1", "cell_type": "code", "source": ["x = 1"]}]
    for path in ("migrations/report.ipynb", "scratch.ipynb"):
        shop.write(path, json.dumps({"cells": cells}))
    shop.commit()
    guarded = shop.path("migrations/report.ipynb")
    for mode in ("replace", "insert", "delete"):
        assert shop.outcome(EditNotebook(guarded, "x = 2", "a1", mode)) == "deny protect"
        assert shop.outcome(EditNotebook(shop.path("scratch.ipynb"), "x = 2", "a1", mode)) == "pass"
    assert shop.outcome(EditNotebook(guarded, "x = 1", "cell-0")) == "pass"


FAILED = """\
--- a/shop/billing.py
+++ b/shop/billing.py
@@ -16,2 +16,3 @@
 def refund(order):
+    time.sleep(order.gateway.delay * 2)
     return order.pay(-1)
"""


def test_a_failed_fix_is_refused_once_in_each_session(shop):
    shop.add("Sleeping only hid the race", "shop/billing.py::refund", kind="pitfall", failed_change=FAILED)
    line = "    return order.pay(-1)"
    repeat = shop.edit("shop/billing.py", line, "    time.sleep(order.gateway.delay * 2)\n" + line)
    assert shop.outcome(shop.edit("shop/billing.py", "pay(-1)", "pay(-2)"), session="a") == "pass"
    first = shop.judge(repeat, session="a")
    assert first.decision == "deny"
    assert "Sleeping only hid the race" in first.text()
    assert shop.outcome(repeat, session="a") == "advise failed-change"
    assert shop.outcome(repeat, session="b") == "deny failed-change"
