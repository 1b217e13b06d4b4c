"""A small project with one rule of each kind, and some work in progress."""

import shutil

from pinlore_guard.gate.actions import EditFile, Replacement, RunCommand
from pinlore_guard.gate.judging import judge
from tests.support import Repo

BILLING = '''\
"""Charging and the ledger."""
import logging

log = logging.getLogger(__name__)


def charge(order, *, retries=3):
    for attempt in range(retries):
        if order.pay():
            return True
        log.warning("attempt %d failed", attempt)
    return False


def refund(order):
    return order.pay(-1)


class Ledger:
    def post(self, account, cents):
        # whole cents only
        self.rows.append((account, cents))
        return len(self.rows)
'''
FILES = {
    "shop/__init__.py": "",
    "shop/billing.py": BILLING,
    "shop/legacy.py": "def report(rows):\n    print(len(rows))\n    return len(rows) * 2\n",
    "web/client.ts": "export function fetchOrders(id: string, limit = 20) {\n  return [id, limit];\n}\n",
    "migrations/0001_init.sql": "CREATE TABLE orders (id INTEGER PRIMARY KEY);\n",
    "scripts/seed.py": "ROWS = 10\n",
    "scripts/ca.pem": "-----BEGIN CERTIFICATE-----\n",
    "README.md": "# Shop\n",
    ".gitignore": ".env\nbuild/\n*.pem\n!ca.pem\n",
    ".env": "SHOP_DB_PASSWORD=not-a-real-password\n",
    ".env.example": "SHOP_DB_PASSWORD=\n",
    ".claude/settings.json": "{}\n",
    ".pre-commit-config.yaml": "repos:\n- repo: local\n  hooks:\n  - id: pinlore\n  - id: ruff\n",
    "server.pem": "-----BEGIN " + "PRIVATE KEY-----\n",
    "build/out.txt": "generated\n",
}
IN_PROGRESS = {
    "README.md": "# Shop\n\nWork in progress.\n",
    "migrations/0003_draft.sql": "DROP TABEL drafts;\n",
    "scripts/__pycache__/seed.pyc": "",
    "debug.log": "",
}


class Shop(Repo):
    @classmethod
    def build(cls, root):
        shop = cls.create(root)
        (shop.root / ".pinlore" / "memories").mkdir(parents=True)
        for path, text in FILES.items():
            shop.write(path, text)
        shop.commit("Start")
        shop.git("config", "alias.wipe", "reset --hard")
        shop.git("config", "alias.st", "status --short")
        block = {"enforce": "block"}
        shop.add("Mobile clients call charge()", "shop/billing.py::charge", protect="signature", **block)
        shop.add("Ledger.post is audited", "shop/billing.py::Ledger.post", protect="content", **block)
        shop.add(
            "fetchOrders is in the SDK", "web/client.ts::fetchOrders", protect="signature", enforce="ask"
        )
        shop.add("Applied migrations are never edited", "migrations/**", protect="content", **block)
        shop.add("Log through logging", "shop/**", forbid_call="print", **block)
        shop.add("This project uses pnpm", forbid_command="npm install", **block)
        shop.add("It needs a database", require_env="SHOP_DB_URL", for_command="make integration", **block)
        shop.commit("Add memory")
        for path, text in IN_PROGRESS.items():
            shop.write(path, text)
        return shop

    def copy(self, root):
        return Shop(shutil.copytree(self.root, root))

    def path(self, name):
        return str(self.root / name)

    def command(self, text):
        return RunCommand(text, str(self.root))

    def edit(self, name, old, new):
        return EditFile(self.path(name), [Replacement(old, new)])

    def judge(self, action, **options):
        """A string is a command. It is only ever judged, never run."""
        return judge(self.store(), [self.command(action) if isinstance(action, str) else action], **options)

    def outcome(self, action, **options):
        """`pass`, or the decision and the name of its first reason."""
        verdict = self.judge(action, **options)
        return " ".join([verdict.decision, *(reason.name for reason in verdict.reasons[:1])])
