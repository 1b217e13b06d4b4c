import os
import sys
import tempfile
from pathlib import Path

import pytest

from pinlore_guard.sandbox.entries import remove_tree
from tests.sandbox.support import Box
from tests.support import BILLING, need, need_tool

GITCONFIG = "[user]\nname = Ada Example\nemail = ada@example.invalid\n[safe]\ndirectory = *\n"


@pytest.fixture
def own_box(monkeypatch):
    """A committed project, used by whoever runs the tests. It can be driven in this process too."""
    yield from _box(monkeypatch, as_nobody=False)


@pytest.fixture(params=["root", "user"])
def box(request, monkeypatch):
    """The same, once as root and once as an ordinary user."""
    is_root = sys.platform == "linux" and os.geteuid() == 0
    need(is_root or request.param == "user", "root")
    yield from _box(monkeypatch, as_nobody=is_root and request.param == "user")


def _box(monkeypatch, *, as_nobody):
    need_tool("bwrap")
    public = Path(tempfile.mkdtemp()).resolve()  # pytest's own folders are closed to other users.
    public.chmod(0o755)
    base = public / "base"
    home = base / "home"
    (home / "pinlore").mkdir(parents=True)
    (home / ".gitconfig").write_text(GITCONFIG)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PINLORE_HOME", str(home / "pinlore"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / ".gitconfig"))
    made = Box.create(base / "My Work" / "café, v2:new").set_up(base, as_nobody=as_nobody)
    (made.root / ".pinlore/memories").mkdir(parents=True)
    made.write("shop/billing.py", BILLING)
    made.write(".gitignore", "*.log\nbuild/\n.env\n__pycache__/\n")
    made.commit("Start")
    yield made
    remove_tree(str(public))
