import pytest

from tests.gate.shop import Shop


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Building the project takes longer than a hundred verdicts, so it is built once."""
    return {"base": tmp_path_factory.mktemp("gate").resolve()}


@pytest.fixture
def shared(built, monkeypatch):
    """The shared project, for tests that leave it as it is."""
    if "shop" not in built:
        built["shop"] = Shop.build(built["base"] / "My Work" / "café")
    home = built["base"] / "ada"
    for folder in ("Documents", "code", ".ssh"):
        (home / folder).mkdir(parents=True, exist_ok=True)
    monkeypatch.setenv("HOME", str(home))
    for name in ("TMPDIR", "SHOP_DB_URL", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    return built["shop"]


@pytest.fixture
def shop(shared, tmp_path):
    """A copy, for tests that change it."""
    return shared.copy(tmp_path.resolve() / "shop")
