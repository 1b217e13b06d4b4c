"""The gate's advice, kept until after the tool for hosts that drop what is said before it.

A memory's text is left out and read again, so that `forget` has no further copy to find.
"""

from typing import Any

from pinlore_guard.gate.verdicts import Reason, Verdict
from pinlore_memory.model import ASSISTANT
from pinlore_memory.secrets import redact
from pinlore_memory.store import Store


def put_by(verdict: Verdict) -> list[Reason]:
    return [
        reason._replace(subject=redact(reason.subject), why="" if reason.memory_id else reason.why)
        for reason in verdict.reasons
    ]


def recovered(store: Store, kept: list[list[Any]]) -> str:
    if not kept:
        return ""
    reasons = [Reason(*fields) for fields in kept]
    memories = store.by_ids((reason.memory_id for reason in reasons), ASSISTANT)
    texts = {id: memory.text for id, memory in memories.items()}
    return Verdict.of(
        reason._replace(why=texts.get(reason.memory_id, reason.why)) for reason in reasons
    ).text()
