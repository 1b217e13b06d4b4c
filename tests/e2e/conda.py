"""Pinned programs from conda-forge, installed once into .tools/."""

import subprocess

from filelock import FileLock

from tests.support import ROOT, need_tool


def install(package, version):
    """Returns the folder that it is installed in."""
    folder = ROOT / ".tools" / f"{package}-{version}"
    folder.parent.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "installed").exists():
            channel = ["--override-channels", "--channel", "conda-forge"]
            create = [need_tool("micromamba"), "create", "--quiet", "--yes", "--prefix", folder, *channel]
            subprocess.run([*create, f"{package}={version}"], check=True)
            (folder / "installed").touch()
    return folder
