"""An editor in a real terminal: tmux, with no network, driven by keys and read from its screen."""

import contextlib
import re
import subprocess
import tempfile
import time
from pathlib import Path

from tests.e2e.isolation import clean_environment, without_network
from tests.support import PINLORE, ROOT, need, need_tool

PATIENCE = 30


def eventually(probe, explain=lambda: ""):
    """The first true value of `probe`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := probe()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.05)
    return value


def documented(heading):
    """The first example under a heading of the editors' page, so that what is tested is what is written."""
    page = (ROOT / "docs" / "editors.md").read_text(encoding="utf-8")
    return re.search(rf"^#+ {heading}\n.*?^```\w+\n(.*?)^```", page, re.DOTALL | re.MULTILINE)[1]


class Terminal:
    def __init__(self, home):
        self.home = home
        self.environment = clean_environment(home, PINLORE)
        self._tmux = [need_tool("tmux"), "-u", "-S", str(home / "tmux")]

    def write(self, path, text):
        """A file in the editor's home."""
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(text, encoding="utf-8")

    @contextlib.contextmanager
    def running(self, command, folder):
        need(Path(PINLORE).with_name("ty").exists(), "ty, from the e2e extra,")
        self.write("tmux.conf", "set -g status off\nset -s escape-time 0\n")
        serve = without_network([*self._tmux, "-f", self.home / "tmux.conf", "-D"])
        with subprocess.Popen(serve, env=self.environment, stdin=subprocess.DEVNULL) as server:
            try:
                # With -N, a client never starts a server of its own, outside the namespace.
                start = ["new-session", "-d", "-x", "110", "-y", "36", "-c", folder, "--", *command]
                eventually(lambda: self._run(*start, check=False).returncode == 0)
                yield self
            finally:
                server.kill()

    def press(self, *keys):
        self._run("send-keys", *keys)

    def type(self, text):
        self._run("send-keys", "-l", "--", text)

    def enter(self, text):
        self.type(text)
        self.press("Enter")

    def screen(self):
        return self._run("capture-pane", "-p").stdout

    def sees(self, pattern):
        """Wait for a regular expression to be on the screen."""
        return self.until(lambda: re.search(pattern, self.screen(), re.MULTILINE), f"no {pattern!r}")

    def misses(self, pattern):
        self.until(lambda: not re.search(pattern, self.screen(), re.MULTILINE), f"still {pattern!r}")

    def retries(self, act, pattern):
        """For a question whose answer depends on the server having noticed a change."""

        def answered():
            act()
            for _ in range(20):
                time.sleep(0.05)
                if re.search(pattern, self.screen(), re.MULTILINE):
                    return True
            return False

        self.until(answered, f"no {pattern!r}")

    def until(self, probe, what="it did not happen"):
        return eventually(probe, lambda: f"{what}, with this screen:\n{self.screen()}")

    def _run(self, *arguments, check=True):
        command = [*self._tmux, "-N", *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment, check=check, capture_output=True, encoding="utf-8"
        )


@contextlib.contextmanager
def terminal():
    # Sockets go in it, and pytest's own folders make their paths too long.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        yield Terminal(Path(home).resolve())
