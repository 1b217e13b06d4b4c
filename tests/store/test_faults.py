"""A disk that takes no writes loses no memory. tests/whole has the faults that take running servers."""

import json
import subprocess
import sys

import pytest

from tests.support import PINLORE, need


def mounted(repo, script):
    """Run a shell script that may mount things, where nobody else sees them. `$0` is the command."""
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    need(subprocess.run([*command, "true"], capture_output=True).returncode == 0, "A mount namespace")
    return subprocess.run([*command, script, PINLORE], cwd=repo.root, capture_output=True, text=True)


FULL = """
cp -a . ../copy && mount -t tmpfs -o size=2m none "$PWD" && cd "$PWD" && cp -a ../copy/. .
cat /dev/zero > filler 2> /dev/null
"""
READ_ONLY = 'mount --bind "$PWD" "$PWD" && mount -o remount,bind,ro "$PWD" && cd "$PWD"\n'


@pytest.mark.skipif(sys.platform != "linux", reason="It needs mount namespaces.")
@pytest.mark.parametrize(("fault", "cause"), [(FULL, "No space left"), (READ_ONLY, "Read-only file system")])
def test_a_disk_that_takes_no_writes(repo, fault, cause):
    note = repo.add("Timeout is 5 s")
    repo.write(".pinlore/memories/unindexed.md", "Typed by hand")
    steps = f'"$0" add New; echo $? >&2; "$0" edit {note.id} Changed; echo $? >&2; "$0" list --json'
    done = mounted(repo, fault + steps)
    assert sorted(memory["text"] for memory in json.loads(done.stdout)) == ["Timeout is 5 s", "Typed by hand"]
    assert done.stderr.count("\n2\n") == 2
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
