"""Real Helix, set up as the manual says, beside the Python language server ty."""

import re

import pytest

from tests.e2e import conda
from tests.e2e.shop import DECISION, FILE, MARKUP, RULE, new_shop, record_of
from tests.e2e.terminal import documented, terminal


@pytest.fixture
def shop(tmp_path):
    shop = new_shop(tmp_path)
    shop.add("Refunds take five days.", f"{FILE}::refund", kind="pitfall")
    shop.add(MARKUP, f"{FILE}::checkout", kind="fact")
    return shop


@pytest.fixture
def helix(shop):
    folder = conda.install("helix", "25.07") / "libexec" / "helix"
    with terminal() as window:
        window.environment["HELIX_RUNTIME"] = str(folder / "runtime")
        window.write(".config/helix/languages.toml", documented("Helix"))
        with window.running([folder / "hx", FILE], shop.root):
            window.sees("●.*def refund")  # The pitfall's hint: the server is ready.
            yield window


def go(helix, words):
    """Put the cursor at the first place that has some words."""
    helix.enter(f"gg/{re.escape(words)}")
    helix.press("M-\\;", "\\;")  # To the start of the match. tmux takes a bare semicolon for its own.


def insert(helix, command, text):
    helix.type(command + text)
    helix.sees("^ INS")
    helix.press("Escape")
    helix.sees("^ NOR")  # A key that came with the escape would be read as Alt and that key.


def hover(helix, words):
    """Pinlore's page of the hover, which comes after ty's."""
    go(helix, words)
    helix.retries(lambda: helix.type(" k"), r"\[1/2\] ty")
    helix.press("M-n")
    helix.sees(r"\[2/2\] pinlore")


def test_hovering_over_a_call_shows_the_rule_after_the_python_servers_hover(helix):
    hover(helix, "charge(order_id, total")
    helix.sees(r"Constraint · protects signature \(block\)")
    helix.sees(re.escape(RULE))


def test_breaking_the_rule_shows_an_error_before_saving(helix):
    go(helix, "int) -> str")
    insert(helix, "ec", "float")
    helix.sees("The signature of `charge` changed")
    helix.sees("Released mobile apps")


def test_a_decision_is_recorded_through_a_draft_and_follows_a_rename(helix, shop):
    go(helix, "cents =")
    helix.type(" a")
    helix.sees("Record a decision")
    helix.press("Enter")
    helix.sees("# Type the decision below")
    insert(helix, "i", DECISION)
    helix.enter(":write-buffer-close")
    assert f"{FILE}::total" in helix.until(lambda: record_of(shop, DECISION))

    helix.sees("def total")
    helix.enter("%stotal")
    insert(helix, "c", "gross")
    helix.type(",")
    hover(helix, "gross(prices))")
    helix.sees(re.escape(DECISION))
    helix.sees("followed from")


def test_the_symbol_picker_finds_memories(helix):
    helix.type(" Smobile")
    helix.sees("Released mobile apps")


def test_markup_in_a_memory_stays_text(helix):
    hover(helix, "checkout")
    helix.sees(re.escape(MARKUP))
