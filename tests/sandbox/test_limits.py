import os

import pytest

from tests.sandbox.support import processes_with

CASES = {
    "timeout": (1, "sleep 600", "time limit of 1 s"),
    "memory_mb": (
        60,
        "for n in 1 2 3 4; do (head -c 30M /dev/zero; sleep 600) | tail & done; wait",
        "memory limit of 60 MB",
    ),
    "processes": (20, "for n in $(seq 60); do sleep 600 & done; wait", "limit of 20 processes"),
    "output_mb": (1, "yes", "output limit of 1 MB"),
    "write_mb": (2, "head -c 1500K /dev/zero | tee one > /tmp/two; sleep 600", "limit of 2 MB written"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_limit_is_named_and_ends_the_whole_tree(box, name):
    most, script, words = CASES[name]
    box.settings(**({"timeout": 60} | {name: most}))
    mark = f"600.{os.getpid()}2"
    result = box.sh(f"echo half > done; trap '' TERM; setsid sleep {mark} & {script}")
    assert result.status == 124
    assert words in result.err
    assert f"`{name}`" in result.err
    assert len(result.out) <= 2**20
    assert not processes_with(mark)
    assert not (box.root / "done").exists()
    assert len(box.kept_runs()) == (name != "write_mb")


def test_the_kernel_stops_a_single_file_at_the_limit(box):
    box.settings(write_mb=1)
    result = box.sh("head -c 50M /dev/zero > big; wc -c < big")
    assert (result.status, result.out.strip() in ("", str(2**20 + 1))) == (124, True)
    assert "1 MB written" in result.err


def test_the_option_sets_the_time_limit(own_box):
    assert "time limit of 0.2 s" in own_box.sh("sleep 600", "--timeout", "0.2").err
    assert own_box.sh("echo ran", "--timeout", "0")[:2] == (2, "")


def test_memory_that_forked_workers_share_counts_once(own_box):
    own_box.settings(memory_mb=100)
    script = "import os, time; data = b'x' * 40_000_000; os.fork(); os.fork(); time.sleep(0.3)"
    assert own_box.py(script) == (0, "", "")
