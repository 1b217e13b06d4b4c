"""The work tree against HEAD, for the doors that look at what really changed."""

from pinlore_guard.check import changes
from pinlore_guard.check.comparison import Comparison
from pinlore_guard.findings import Finding
from pinlore_guard.rules.in_force import exceptions_to
from pinlore_guard.rules.model import is_about_code
from pinlore_memory.store import Store


def judge_work_tree(store: Store) -> list[Finding]:
    """The breaches that uncommitted changes add. Without git there are none."""
    project = store.project
    memories = [memory for memory in store.rules() if is_about_code(memory)]
    if project.repository is None or not memories:
        return []
    comparison = Comparison(store, changes.head_of(project), changes.uncommitted_paths(project))
    return comparison.judge(memories, exceptions_to(store, memories))
