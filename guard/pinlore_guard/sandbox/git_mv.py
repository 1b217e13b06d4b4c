"""Letting `git mv` move a folder.

An unprivileged overlay can rename only the folders that were made in it. `mv` falls back to a copy and
git does not, so a wrapper first replaces each folder that git is about to move with a copy of itself.
"""

import os

from pinlore_guard.sandbox.mounts import Mounts

_FOLDER = "/run/pinlore/bin"
_WRAPPER = f"""\
#!/bin/sh
PATH=${{PATH#*{_FOLDER}:}}
renew() {{
  copy=$(mktemp -d "$1.XXXXXX") || return
  if cp -aT -- "$1" "$copy"; then
    rm -rf -- "$1" && mv -T -- "$copy" "$1" && return
    cp -anT -- "$copy" "$1"  # Something in it is read-only here, so put back what went.
  fi
  rm -rf -- "$copy"
}}
if [ "$1" = mv ] && (shift; git mv --dry-run "$@") > /dev/null 2>&1; then
  left=$#
  for word; do
    left=$((left - 1)) word=${{word%/}}
    [ "$word" != "$1" ] && [ $left -gt 0 ] && [ -d "$word" ] && [ ! -L "$word" ] && renew "$word"
  done
fi
exec git "$@"
"""


def provide(mounts: Mounts, path: str) -> str:
    """Put the wrapper in the sandbox, and return a PATH that finds it first."""
    wrapper = f"{mounts.private(_FOLDER)}/git"
    with open(wrapper, "x") as file:
        file.write(_WRAPPER)
    os.chmod(wrapper, 0o700)
    return f"{_FOLDER}:{path}"
