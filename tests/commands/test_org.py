import shutil
from pathlib import Path

import pytest

from tests.support import Repo

NO_EVAL = "---\nid: noeval\nkind: security\nforbid_call: eval\nenforce: block\n---\nNever call eval\n"


@pytest.fixture
def standards(tmp_path, repo):
    source = Repo.create(tmp_path / "standards")
    source.write(".pinlore/memories/no-eval.md", NO_EVAL)
    source.commit()
    assert repo.cli("org", "add", source.root, "--json").json[0]["rules"] == 1
    return source


def rules(repo):
    return [(rule.id, rule.layer) for rule in repo.store().rules()]


def test_its_rules_hold_in_every_project_until_unsubscribed(repo, standards, tmp_path):
    assert rules(repo) == rules(Repo.create(tmp_path / "other")) == [("noeval", "org")]
    repo.cli("org", "remove", standards.root)
    assert rules(repo) == []


@pytest.mark.parametrize(
    ("remote", "applies"),
    [
        ("git@git.example.com:Acme/shop.git", True),
        ("https://ada@git.example.com:8443/acme/shop", True),
        ("https://git.example.com/other/shop", False),
    ],
)
def test_a_rule_can_be_limited_to_some_remotes(repo, standards, remote, applies):
    standards.replace(
        ".pinlore/memories/no-eval.md", "enforce", "applies_to: git.example.com/acme/*\nenforce"
    )
    standards.commit()
    repo.cli("org", "sync")
    repo.git("remote", "add", "origin", remote)
    assert bool(rules(repo)) == applies


@pytest.mark.parametrize(
    "command", [["archive"], ["confirm"], ["restore"], ["edit", "--enforce", "advise"], ["forget", "--yes"]]
)
def test_it_is_read_only(repo, standards, command):
    result = repo.cli(*command, "noeval")
    assert (result.status, Path(repo.store().get("noeval").file).read_text()) == (1, NO_EVAL)
    assert "read-only" in result.err


def test_a_project_can_neither_supersede_nor_shadow_it(repo, standards):
    ours = repo.cli("add", "Dynamic code is fine here", "--supersedes", "noeval", "--json").json
    (conflict,) = repo.cli("conflicts", "--json").json
    assert {conflict["a"], conflict["b"]} == {"noeval", ours["id"]}
    repo.write(".pinlore/memories/shadow.md", "---\nid: noeval\nstatus: archived\n---\nNever call eval")
    assert rules(repo) == [("noeval", "org")]
    assert "also used by" in repo.cli("list").err


def test_the_last_good_copy_serves_offline_with_its_age(repo, standards):
    shutil.rmtree(standards.root)
    result = repo.cli("org", "sync")
    assert (result.status, rules(repo)) == (1, [("noeval", "org")])
    assert "the copy synced just now still serves" in result.err


def test_a_damaged_update_keeps_that_rules_last_good_version(repo, standards):
    standards.replace(".pinlore/memories/no-eval.md", "block", "blokc")
    standards.write(".pinlore/memories/no-exec.md", NO_EVAL.replace("eval", "exec"))
    standards.commit()
    for _ in range(2):
        assert "last good version" in repo.cli("org", "sync").err
        assert rules(repo) == [("noeval", "org"), ("noexec", "org")]


def test_a_lost_org_catalog_is_rebuilt(repo, standards):
    next(repo.home.glob("org/*/catalog.db")).write_bytes(b"junk" * 100)
    assert rules(repo) == [("noeval", "org")]


def test_a_recommendation_is_shown_and_never_fetched(repo):
    repo.write(".pinlore/config.toml", 'org.recommend = ["../standards"]')
    assert "recommends ../standards" in repo.cli("org", "sync").err
    assert not (repo.home / "org").exists()


@pytest.mark.parametrize("address", ["", "https://", "ssh:///standards.git"])
def test_an_address_without_a_host_never_reaches_git(repo, address, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")  # So that nothing connects if this test fails.
    assert "names no host" in repo.cli("org", "add", address).err


def test_a_wrong_address_leaves_nothing_behind(repo, tmp_path):
    plain = Repo.create(tmp_path / "plain")
    plain.commit()
    assert "has no .pinlore/memories" in repo.cli("org", "add", plain.root).err
    assert "Cannot fetch" in repo.cli("org", "add", tmp_path / "missing").err
    assert list((repo.home / "org").iterdir()) == []
