"""The workspace's files of secrets, which a command sees as empty."""

import os
from collections.abc import Iterator

from pinlore_guard.gate.places import Places
from pinlore_guard.sandbox.entries import is_within
from pinlore_indexing import disk, git
from pinlore_indexing.errors import Refusal
from pinlore_memory.project import Project

_MOST_HIDDEN = 1000
_LARGEST_FIXTURE = 1024 * 1024
# Installed packages are public, and need their own certificates and test keys.
_PASSED_OVER = frozenset((".git", "node_modules", "site-packages", "__pycache__"))
# Every run looks at every name, so the commonest kinds of file are ruled out by one quick test.
_NEVER_SECRET = tuple(
    ".py .pyi .js .ts .tsx .jsx .map .go .rs .java .class .kt .c .h .cc .cpp .hpp .cs .rb .php .lua .o .d "  # noqa: SIM905
    ".rlib .rmeta .md .rst .html .css .po .mo .png .jpg .svg".split()
)


def secret_files(project: Project, granted: set[str]) -> list[str]:
    """As the gate knows them. One that is as committed stays visible: git would show it anyway."""
    places = Places(project)
    never = () if project.settings.gate_secret_paths else _NEVER_SECRET
    found = [path for path in _files(project.root, never) if places.is_secret(path)]
    found = [path for path in found if not any(is_within(path, allowed) for allowed in granted)]
    if found and project.repository:
        names = {path: f"HEAD:{places.relative(path)}" for path in found}
        committed = git.read_blobs(project.root, names.values())
        found = [path for path in found if not _holds(path, committed.get(names[path]))]
    if len(found) > _MOST_HIDDEN:
        raise Refusal(
            f"Nothing was run: the workspace has {len(found):,} files of secrets, such as {found[0]}, and at "
            f"most {_MOST_HIDDEN:,} can be hidden. Move them out, or list their folder in `sandbox.read`."
        )
    return found


def _files(root: str, never: tuple[str, ...]) -> Iterator[str]:
    pending = [root]
    while pending:
        try:
            with os.scandir(pending.pop()) as listing:
                for child in listing:
                    if child.is_dir(follow_symlinks=False):
                        if child.name not in _PASSED_OVER:
                            pending.append(child.path)
                    elif not child.name.endswith(never):
                        yield child.path
        except OSError:
            continue


def _holds(path: str, content: bytes | None) -> bool:
    try:
        return (
            content is not None
            and disk.read_bytes(path, _LARGEST_FIXTURE).splitlines() == content.splitlines()
        )
    except (OSError, disk.UnreadableFile):
        return False
