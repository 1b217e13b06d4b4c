"""The work tree against HEAD, for the doors that look at what really changed."""

from pinlore_guard.check.comparison import Comparison
from pinlore_guard.findings import Finding
from pinlore_guard.rules.in_force import exceptions_to
from pinlore_guard.rules.model import is_about_code
from pinlore_memory.store import Store


def judge_work_tree(store: Store) -> list[Finding]:
    """The breaches that uncommitted changes add. Without git there are none."""
    memories = [memory for memory in store.rules() if is_about_code(memory)]
    if store.project.repository is None or not memories:
        return []
    return Comparison.of_work_tree(store).judge(memories, exceptions_to(store, memories))
