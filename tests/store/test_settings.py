import pytest

from pinlore_memory.settings import Settings

STRICT = '[gate]\nprofile = "strict"\n'


@pytest.mark.parametrize(
    "saved",
    [
        STRICT.encode(),
        STRICT.encode("utf-8-sig"),
        STRICT.encode("utf-16"),
        STRICT.replace("\n", "\r\n").encode(),
        b'[Gate]\nProfile = "Strict"',
        b'gate.profile = "strict"',
        b'profile = "strict"',
    ],
)
def test_ordinary_variants_of_the_file(repo, saved):
    repo.write(".pinlore/config.toml", saved)
    assert (repo.project.settings.gate_profile, repo.project.settings_problems) == ("strict", [])


@pytest.mark.parametrize(
    "loosening",
    [
        'gate.profile = "standard"',
        'gate.allow_paths = ["/"]',
        'gate.allow_commands = ["rm"]',
        'model.folder = "./model"',
        'dream.endpoint = "http://localhost:1"',
        "sandbox.network = true",
        'sandbox.env = ["AWS_SECRET_ACCESS_KEY"]',
        "sandbox.timeout = 999999",
        "mcp.run = true",
        'mcp.mode = "read-write"',
        "context.withhold = 1",
    ],
)
def test_a_project_cannot_loosen_the_users_settings(repo, loosening):
    repo.configure(STRICT + '[mcp]\nmode = "read-only"')
    before = repo.project.settings
    repo.write(".pinlore/config.toml", loosening)
    (problem,) = repo.project.settings_problems
    assert repo.project.settings == before
    assert "A project cannot set" in problem.message


def test_a_project_adds_to_lists_and_lowers_limits(repo):
    repo.configure('gate.secret_paths = ["*.vault"]')
    repo.write(".pinlore/config.toml", 'gate.secret_paths = "*.key"\nsandbox.timeout = 60')
    assert repo.project.settings == Settings(gate_secret_paths=("*.vault", "*.key"), sandbox_timeout=60)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("tokns = 300", "Did you mean `context.tokens`"),
        ("tokens = -1", "whole number"),
        ("tokens = ", "TOML"),
    ],
)
def test_a_bad_setting_is_named_with_its_line_and_keeps_its_default(repo, line, said):
    repo.configure(f"[context]\n{line}\n")
    (problem,) = repo.project.settings_problems
    assert (problem.line, repo.project.settings) == (2, Settings())
    assert said in problem.message


def test_settings_behind_a_link_out_of_the_project_are_not_read(repo, tmp_path):
    (tmp_path / "outside.toml").write_text(STRICT)
    (repo.root / ".pinlore/config.toml").symlink_to(tmp_path / "outside.toml")
    assert repo.project.settings.gate_profile == "standard"
    assert "links out" in repo.project.settings_problems[0].message
