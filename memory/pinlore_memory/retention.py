"""How long each kind of memory is trusted without a person looking at it again."""

from typing import NamedTuple

from pinlore_memory import dates
from pinlore_memory.model import Memory


class Retention(NamedTuple):
    expires_after: int | None = None
    """Days until it lapses, unless it was given an expiry. Never applied to a rule."""
    review_after: int | None = None
    """Days from its last confirmation until it comes up for review."""
    idle_after: int | None = None
    """Days without use until it is offered for archiving."""


RETENTION = {
    "constraint": Retention(review_after=365),
    "security": Retention(review_after=180),
    "convention": Retention(review_after=365),
    "decision": Retention(),
    "fact": Retention(review_after=180),
    "pitfall": Retention(idle_after=180),
    "preference": Retention(idle_after=180),
    "state": Retention(expires_after=14),
    "handoff": Retention(expires_after=60),
}
WEAK_IDLE_AFTER = 30
"""`idle_after` for any memory of low confidence."""


def default_expiry(memory: Memory) -> str | None:
    days = RETENTION[memory.kind].expires_after
    return dates.days_after(dates.today(), days) if days and not memory.is_rule else None


def review_date(memory: Memory) -> str | None:
    days, since = RETENTION[memory.kind].review_after, memory.confirmed or memory.date
    return memory.review_on or (dates.days_after(since, days) if days and since else None)
