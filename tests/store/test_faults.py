"""No acknowledged memory is lost, whatever happens to the writers or the disk."""

import json
import random
import subprocess
import sys

import pytest

from tests.support import PINLORE, need

WRITER = """
import sys
from pinlore_memory import lifecycle
from pinlore_memory.model import Memory
from pinlore_memory.store import Store

store = Store.open()
for number in range(50):
    text = f"Note {number} by writer {sys.argv[1]} " + "word " * 200
    memory = lifecycle.add(store, Memory(text=text)).memory
    if number % 5 == 0:
        lifecycle.edit(store, memory, importance=0.9)
    print(memory.id, flush=True)
"""


def test_eight_writers_some_of_them_killed(repo):
    chance = random.Random(7)
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", WRITER, str(n)], cwd=repo.root, stdout=subprocess.PIPE, text=True
        )
        for n in range(8)
    ]
    reader, acknowledged = repo.store(), []
    for victim in writers[:4]:
        for _ in range(chance.randrange(1, 30)):
            acknowledged.append(victim.stdout.readline().strip())
            reader.refresh()
            assert reader.get(acknowledged[-1])
        victim.kill()
    for writer in writers:
        acknowledged += writer.communicate()[0].split()
    assert [writer.returncode for writer in writers[4:]] == [0] * 4
    store = repo.store()
    assert store.problems() == store.duplicate_ids() == []
    whole = {memory.id for memory in store.memories() if memory.text.count("word") == 200}
    assert len(whole) == len(store.memories())
    assert whole >= set(acknowledged)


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
