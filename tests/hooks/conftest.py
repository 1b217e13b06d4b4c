import pytest

from tests.hooks.assistant import Assistant


@pytest.fixture(autouse=True)
def no_hosts(tmp_path, monkeypatch):
    """No test sees the developer's own assistants."""
    monkeypatch.setenv("HOME", str(tmp_path / "person"))
    monkeypatch.chdir(tmp_path)
    for name in ("COPILOT_CLI", "COPILOT_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def assistant(shop):
    return Assistant(shop)


@pytest.fixture
def rule(shop):
    text = "Mobile clients call charge"
    return shop.add(text, "shop/billing.py::charge", kind="constraint", protect="signature", enforce="block")
