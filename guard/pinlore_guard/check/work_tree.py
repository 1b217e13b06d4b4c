"""The work tree against HEAD, for the doors that look at what really changed."""

from pinlore_guard.check import changes
from pinlore_guard.findings import Change, Finding
from pinlore_guard.rules.in_force import rules_in_force
from pinlore_guard.rules.judging import judge
from pinlore_memory.store import Store


def judge_work_tree(store: Store) -> list[Finding]:
    """The breaches that uncommitted changes add. Without git, or without a rule, there are none."""
    project = store.project
    rules = rules_in_force(store)
    if project.repository is None or not rules.each:
        return []
    paths = [path for path in changes.uncommitted_paths(project) if rules.cover(path)]
    before = changes.texts_at(project, changes.head_of(project), paths)
    after = changes.texts_on_disk(project, paths)
    return judge(
        rules._replace(committed=before.get), [Change(p, before.get(p), after.get(p)) for p in paths]
    )
