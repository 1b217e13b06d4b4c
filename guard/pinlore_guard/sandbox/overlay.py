"""Reading an overlay's upper folder as a list of steps.

Overlayfs records a deletion as a whiteout (a character device), and a folder that was deleted and
made again as opaque: nothing of the lower folder shows through it.
"""

import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

from pinlore_guard.sandbox.entries import Entry, accessible, entry_from, open_up, same, status_of


class Step(NamedTuple):
    """One path's change. None means that nothing is there."""

    path: str
    """Relative to the root. A linked worktree's git directory is reached by `../`."""
    before: Entry | None
    after: Entry | None
    raced: bool = False
    """Someone else changed the path while the command ran."""

    @property
    def is_change(self) -> bool:
        """False for a file that was only touched, and for a read-only folder on the way to a change."""
        return not same(self.before, self.after)


class Area(NamedTuple):
    """A folder of the host that the command sees through an overlay."""

    folder: str
    upper: str
    work: str


def read_steps(root: str, area: Area, started_ns: int) -> Iterator[tuple[Step, str]]:
    """Each step in an area, with the place of its new content in the upper folder."""
    prefix = "" if area.folder == root else os.path.relpath(area.folder, root) + "/"
    open_up(area.upper)
    # Each item: a folder, whether the upper has it, whether the lower has it, and whether it is opaque.
    pending = [("", True, True, False)]
    while pending:
        folder, in_upper, in_lower, opaque = pending.pop()
        names = set(os.listdir(f"{area.upper}/{folder}") if in_upper else ())
        if opaque and in_lower:
            names.update(os.listdir(f"{area.folder}/{folder}"))
        for name in names:
            path = folder + name
            upper, lower = f"{area.upper}/{path}", f"{area.folder}/{path}"
            after = _staged(upper) if in_upper else None
            status = status_of(lower) if in_lower else None
            before = entry_from(lower, status) if status else None
            was_folder, is_folder = bool(before and before.is_folder), bool(after and after.is_folder)
            if was_folder or is_folder:
                hides = opaque or not is_folder or _is_opaque(upper)
                pending.append((path + "/", is_folder, was_folder, hides))
            raced = status is not None and not was_folder and status.st_ctime_ns > started_ns
            step = Step(prefix + path, before, after, raced)
            if _matters(step):
                yield step, upper


def _matters(step: Step) -> bool:
    if step.is_change:
        return True
    if step.before is None or step.after is None or step.raced:
        return False
    if step.after.is_folder:
        return step.after.mode & stat.S_IRWXU != stat.S_IRWXU
    return step.after.is_file and step.after.mtime_ns != step.before.mtime_ns


def _staged(path: str) -> Entry | None:
    """What the command left at a path, made fit to be moved into the workspace."""
    status = status_of(path)
    if status is None or stat.S_ISCHR(status.st_mode) or stat.S_ISSOCK(status.st_mode):
        return None
    if stat.S_ISDIR(status.st_mode):
        open_up(path)
    elif stat.S_ISREG(status.st_mode):
        # A set-user-id program would carry the user's rights out of the sandbox.
        if status.st_mode & (stat.S_ISUID | stat.S_ISGID):
            os.chmod(path, stat.S_IMODE(status.st_mode) & ~(stat.S_ISUID | stat.S_ISGID))
            status = os.lstat(path)
        with accessible(path):
            for name in os.listxattr(path):
                if name.startswith("user.overlay."):
                    os.removexattr(path, name)
            return entry_from(path, status)
    return entry_from(path, status)


def _is_opaque(folder: str) -> bool:
    try:
        return os.getxattr(folder, "user.overlay.opaque") == b"y"
    except OSError:
        return False
