"""A run's steps, as a person would count them."""

import os
from typing import NamedTuple

from pinlore_guard.sandbox.overlay import Step


class Effects(NamedTuple):
    added: list[str]
    changed: list[str]
    deleted: list[str]
    git: int
    """How many paths changed in git's own directory, as a commit changes them."""

    def __bool__(self) -> bool:
        return any(self)

    def __str__(self) -> str:
        """Such as `changed a.py, deleted 3 files`."""
        parts = [
            f"{verb} {paths[0] if len(paths) == 1 else f'{len(paths):,} files'}"
            for verb, paths in (("added", self.added), ("changed", self.changed), ("deleted", self.deleted))
            if paths
        ]
        return ", ".join(parts + ["updated git's data"] * bool(self.git)) or "changed nothing"


def is_git_data(path: str) -> bool:
    return path.partition("/")[0] in (".git", "..")


def effects(steps: list[Step]) -> Effects:
    """A folder counts only when nothing in it does."""
    changes = [step for step in steps if step.is_change]
    parents = {os.path.dirname(step.path) for step in changes}
    leaves = [step for step in changes if step.path not in parents or _involves_file(step)]
    own = [step for step in leaves if not is_git_data(step.path)]
    return Effects(
        added=[step.path for step in own if not step.before],
        changed=[step.path for step in own if step.before and step.after],
        deleted=[step.path for step in own if not step.after],
        git=len(leaves) - len(own),
    )


def _involves_file(step: Step) -> bool:
    return any(entry and not entry.is_folder for entry in (step.before, step.after))
