"""JSON Lines as they are pasted, typed or exported give the result of the clean file."""

import json
import unicodedata

import pytest

from tests.support import Repo

NOTE = {"text": "The café's prices are in cents, }", "kind": "decision"}
CASE = {"query": "prices in cents", "expect": ["café's prices"]}
FORMS = {
    "fenced": lambda value: f"```json\n{json.dumps(value)}\n```\n",
    "trailing comma": lambda value: json.dumps(value)[:-1] + ", }",
    "array with a trailing comma": lambda value: f"[\n{json.dumps(value)},\n]",
    "indented": lambda value: json.dumps(value, indent=2).replace("\n", "\r\n"),
    "more keys": lambda value: json.dumps(value | {"remarks": "from the wiki", "reject": None}),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_for_add_and_for_eval(repo, form):
    note = FORMS[form](NOTE).replace(', "reject": null', "")
    (added,) = repo.cli("add", "--jsonl", "-", "--json", stdin=note).json
    assert NOTE.items() <= added.items()
    result = repo.cli("eval", "-", "--json", stdin=FORMS[form](CASE))
    assert (result.status, result.json["expected"], result.json["hit_rate"]) == (0, 1, 1)


@pytest.mark.parametrize("kind", ["Decision.", " `decision` ", "ｄｅｃｉｓｉｏｎ"])
def test_a_choice_as_it_is_typed(repo, kind):
    repo.write(".pinlore/memories/a.md", f"---\nkind: {kind}\n---\nText")
    assert [memory.kind for memory in repo.store().memories()] == ["decision"]


def test_typography_makes_no_other_text(repo):
    typeset = unicodedata.normalize("NFD", NOTE["text"]).replace("'", "’").replace(" ", "\u00a0")
    assert repo.add(typeset).id == repo.add(NOTE["text"]).id
    assert repo.cli("eval", "-", stdin=json.dumps(CASE | {"expect": " café's prices "})).status == 0


@pytest.mark.parametrize(
    ("case", "said"),
    [
        (CASE | {"query": None}, "Give one of"),
        (CASE | {"expect": [""]}, "any memory matches"),
        (CASE | {"rejct": ["euros"]}, "Did you mean `reject`?"),
    ],
)
def test_a_case_that_would_mislead_is_refused(repo, case, said):
    result = repo.cli("eval", "-", stdin=json.dumps(case))
    assert result.status == 2 and said in result.err


def test_an_ascii_locale(tmp_path):
    repo = Repo.create(tmp_path / "plain")
    plain = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert repo.run("add", NOTE["text"], env=plain).status == 0
    assert [memory["text"] for memory in repo.run("list", "--json", env=plain).json] == [NOTE["text"]]
    assert "prices are in cents" in repo.run("list", env=plain).out
