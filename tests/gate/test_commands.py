"""Every kind of command that is stopped, in many spellings, beside its harmless look-alikes."""

from pathlib import Path

import pytest


def read_table():
    """Each heading's commands, with the outcome that each must have."""
    table = {}
    for line in Path(__file__).with_name("commands.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            heading = line.strip("[]")
            cases = table[heading] = []
        elif line.startswith("|"):
            cases[-1][0] += "\n" + line[2:]
        elif line.startswith(("!", "=")):
            cases.append([line[2:], heading if line[0] == "!" else "pass"])
    return table


@pytest.mark.parametrize(("heading", "cases"), read_table().items(), ids=list(read_table()))
def test_spellings_and_look_alikes(shared, heading, cases):
    assert {expected for _, expected in cases} == {heading, "pass"}
    status = shared.git("status", "--porcelain", "--ignored")
    outcomes = [(command, shared.outcome(command), expected) for command, expected in cases]
    wrong = [f"{command!r}: {outcome}" for command, outcome, expected in outcomes if outcome != expected]
    assert not wrong, "\n".join(wrong)
    assert shared.git("status", "--porcelain", "--ignored") == status
