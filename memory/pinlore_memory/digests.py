"""Whether any file in a folder of records has changed, without reading one."""

import os
import time

UNSETTLED = "?"
"""In place of a digest or a stamp that cannot be trusted to change with the files."""

_LARGE_FOLDER = 96 * 1024
"""The size of the folder itself, in bytes, at some thousands of records."""

_ahead: dict[str, tuple[int, int]] = {}
"""For each folder that a child is working on, the child's id and the pipe that it answers on."""


def folder_digest(path: str, names: list[str]) -> str:
    """Changes when any of the files does."""
    if path in _ahead:
        child, pipe = _ahead.pop(path)
        with open(pipe, "rb") as answer:
            digest = answer.read().decode()
        os.waitpid(child, 0)
        if digest.startswith(f"{len(names)} "):
            return digest
    return _digest(path, names)


def look_ahead(path: str) -> None:
    """Have another core start on a large folder's digest, while a hook is still importing what it needs.

    It forks, so it is only for a short process that is about to sweep.
    """
    try:
        if hasattr(os, "fork") and path not in _ahead and os.stat(path).st_size > _LARGE_FOLDER:
            pipe, end = os.pipe()
            if (child := os.fork()) == 0:
                try:
                    os.write(end, _digest(path, os.listdir(path)).encode())
                finally:
                    os._exit(0)
            os.close(end)
            _ahead[path] = (child, pipe)
    except OSError:
        return


def is_recent(nanoseconds: int) -> bool:
    """Whether a second change could still land on the same tick of the file system's clock."""
    tick = 20_000_000 if nanoseconds % 10**9 else 2 * 10**9
    return abs(time.time_ns() - nanoseconds) < tick


def _digest(path: str, names: list[str]) -> str:
    """Every prompt pays for this, so it does the least it can."""
    try:
        if names and os.stat in os.supports_dir_fd:
            descriptor = os.open(path, os.O_RDONLY)
            try:
                times = [os.stat(name, dir_fd=descriptor).st_ctime_ns for name in names]
            finally:
                os.close(descriptor)
        else:  # On Windows, ctime is the time of creation.
            times = [os.stat(os.path.join(path, name)).st_mtime_ns for name in names]
    except OSError:
        return UNSETTLED
    return UNSETTLED if is_recent(max(times, default=0)) else f"{len(times)} {sum(times)}"
