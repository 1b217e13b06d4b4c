import os
import shutil

import pytest

from tests.lsp.editing import Editor


@pytest.fixture(scope="session")
def running():
    """The server that most tests share, since starting one takes longer than they do."""
    started = {}
    yield started
    if started:
        started["editor"].__exit__()


@pytest.fixture
def shared(isolated, running, monkeypatch):
    if not running:
        running.update(home=os.environ["PINLORE_HOME"], editor=Editor(options={"commandLinks": True}))
    monkeypatch.setenv("PINLORE_HOME", running["home"])
    yield running["editor"]
    for name in ("memories", "projects", "org"):
        shutil.rmtree(os.path.join(running["home"], name), ignore_errors=True)


@pytest.fixture
def editor(shared, bare_repo):
    """An editor with this test's repository as its one folder."""
    shared.root = bare_repo.root
    shared.add_folder(bare_repo.root)
    yield shared
    for path in list(shared.texts):
        shared.close(path)
    shared.remove_folder(bare_repo.root)
    assert shared.request("pinlore/status") == []
    said = shared.messages
    for collected in (
        shared.client.messages,
        shared.client.shown_documents,
        shared.changes,
        shared.published,
    ):
        collected.clear()
    assert not [message for message in said if "the server failed" in message]
