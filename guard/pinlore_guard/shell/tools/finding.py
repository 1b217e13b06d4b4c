"""Programs that gather files and hand them to other programs."""

import os
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cache

from pinlore_guard.shell.call import Call
from pinlore_guard.shell.lexing import tokens
from pinlore_guard.shell.model import MOST_DEPTH, MOST_FILES, UNKNOWN, TooComplex, summary_of
from pinlore_guard.shell.options import Options
from pinlore_guard.shell.state import Output

MOST_VISITS = 30_000
MOST_SINGLE_RUNS = 300

Test = Callable[[str], bool]
_RUNNERS = ("-exec", "-execdir", "-ok", "-okdir")
_WITHOUT_VALUE = (
    "-depth", "-d", "-xdev", "-mount", "-follow", "-noleaf", "-ls", "-quit", "-true", "-readable",
    "-writable", "-executable", "-daystart", "-nouser", "-nogroup", "-ignore_readdir_race",
)  # fmt: skip
_XARGS_VALUES = "-I -J -n -L -P -d -a -s -E -j --max-args --max-procs --delimiter --arg-file --jobs"


class _Search:
    """A `find` expression. A test that is not modelled, such as `-mtime`, holds for every file."""

    def __init__(self, words: list[str]) -> None:
        self.actions: list[tuple[list[str], list[str]]] = []
        """Each action's words, and the paths that reach it."""
        self.depths = {"-mindepth": 0, "-maxdepth": 1000}
        self.is_selective = False
        self._words, self._pruned, self._negated = words[::-1], False, False
        self._test = self._either(0)
        if not self.actions:
            test, prints = self._test, self._action(["-print"])
            self._test = lambda path: test(path) and prints(path)

    def walk(self, cwd: str, start: str) -> None:
        self._cwd = cwd
        pending, visits = [(start, 0)], 0
        while pending:
            path, depth = pending.pop()
            visits += 1
            if visits > MOST_VISITS or UNKNOWN in cwd + path:
                for _, paths in self.actions:
                    paths[:] = [os.path.join(start, UNKNOWN)]
                return
            self._pruned = False
            if depth >= self.depths["-mindepth"]:
                self._test(path)
            if not self._pruned and depth < self.depths["-maxdepth"] and self._is_type("d", path):
                pending += [(os.path.join(path, name), depth + 1) for name in _names(os.path.join(cwd, path))]

    def _either(self, depth: int) -> Test:
        if depth > MOST_DEPTH:
            raise TooComplex(f"it nests more than {MOST_DEPTH} deep")
        groups: list[list[Test]] = [[]]
        while self._words and (word := self._words.pop()) != ")":
            if word in ("-o", "-or", ","):
                groups.append([])
            elif word not in ("-a", "-and"):
                groups[-1].append(self._primary(word, depth))
        return lambda path: any(all(test(path) for test in group) for group in groups)

    def _primary(self, word: str, depth: int) -> Test:
        if word == "(":
            return self._either(depth + 1)
        if word in ("!", "-not"):
            self._negated = not self._negated
            test = self._primary(self._next(), depth)
            self._negated = not self._negated
            return lambda path: not test(path)
        if word in _RUNNERS:
            command = [word]
            while self._words and (part := self._words.pop()) != ";":
                if part == "+" and command[-1] == "{}":
                    command[0] = "+"
                    break
                command.append(part)
            return self._action(command)
        if word in ("-delete", "-print", "-print0"):
            return self._action([word])
        if word == "-prune":
            return self._prune
        if word in _WITHOUT_VALUE:
            return bool
        if word == "-empty":
            self.is_selective = True
            return lambda path: _is_empty(os.path.join(self._cwd, path))
        return self._comparison(word, self._next())

    def _comparison(self, word: str, value: str) -> Test:
        if word in self.depths:
            self.depths[word] = int(value) if value.isdecimal() and len(value) < 9 else self.depths[word]
            return bool
        if word == "-type":
            return lambda path: self._is_type(value, path)
        self.is_selective |= value != "*"
        fold = str.lower if word.startswith("-i") else str
        if word in ("-name", "-iname") and UNKNOWN not in value:
            return lambda path: fnmatchcase(fold(os.path.basename(path.rstrip("/"))), fold(value))
        if word in ("-path", "-ipath", "-wholename") and UNKNOWN not in value:
            return lambda path: fnmatchcase(fold(path), fold(value))
        holds = not self._negated
        return lambda path: holds

    def _action(self, words: list[str]) -> Test:
        paths: list[str] = []
        self.actions.append((words, paths))

        def reach(path: str) -> bool:
            paths.append(path)
            return True

        return reach

    def _prune(self, path: str) -> bool:
        self._pruned = True
        return True

    def _is_type(self, letters: str, path: str) -> bool:
        full = os.path.join(self._cwd, path)
        return ("l" if os.path.islink(full) else "d" if os.path.isdir(full) else "f") in letters

    def _next(self) -> str:
        return self._words.pop() if self._words else ""


def find(call: Call) -> Output:
    words = list(call.arguments)
    while words and words[0] in ("-H", "-L", "-P", "-E", "-x", "--"):
        del words[0]
    count = next((i for i, word in enumerate(words) if word[:1] == "-" or word in ("(", "!")), len(words))
    return _search(call, words[:count] or ["."], words[count:])


def fd(call: Call) -> Output | None:
    words = list(call.arguments)
    split = next(
        (i for i, word in enumerate(words) if word in ("-x", "-X", "--exec", "--exec-batch")), len(words)
    )
    options = Options(words[:split], "-e -t -E -d --extension --type --exclude --max-depth")
    pattern, *starts = options.operands or ["."]
    if not options.has("-g", "--glob"):
        plain = pattern.replace("\\.", ".").strip("^$")
        is_plain = all(char.isalnum() or char in "._-" for char in plain)
        pattern = "*" if pattern == "." else f"*{plain}*" if is_plain else UNKNOWN
    tests = ["-mindepth", "1", "-name", ".git", "-prune", "-o", "-iname", pattern]
    tests += [] if options.has("-H", "--hidden", "-u") else ["!", "-path", "*/.*"]
    tests += [word for kind in options.values("-t", "--type")[:1] for word in ("-type", kind[:1])]
    endings = [word for end in options.values("-e", "--extension") for word in ("-o", "-name", f"*.{end}")]
    tests += ["(", *endings[1:], ")"]
    command = words[split + 1 :]
    action = (
        ["-exec", *command, *([] if "{}" in "".join(command) else ["{}"]), ";"] if command else ["-print"]
    )
    return _search(call, starts or ["."], tests + action)


def _search(call: Call, starts: list[str], expression: list[str]) -> Output:
    search = _Search(expression)

    @cache
    def walk() -> None:
        for start in starts:
            if os.path.lexists(call.path(start)) or UNKNOWN in call.path(start):
                search.walk(call.cwd, start)

    def printed() -> str:
        walk()
        lists = [paths for words, paths in search.actions if words[0].startswith("-print")]
        return "".join(path + "\n" for paths in lists for path in _capped(paths)) if lists else UNKNOWN

    for words, paths in search.actions:
        removes = words[0] == "-delete" or words[1:2] == ["rm"]
        if removes and not search.is_selective and search.depths["-maxdepth"] > 1 and "d" not in expression:
            call.launch(["rm", "-r", "--", *starts], gathered=True)
        elif not words[0].startswith("-print"):
            walk()
            if words[0] == "-delete":  # It leaves a folder that is not empty.
                call.launch(["rm", "--", *_capped(paths)], gathered=True)
            else:
                _run_for(call, words[1:], "{}", _capped(paths), together=words[0] == "+")
    return printed


def ls(call: Call) -> Output | None:
    options = Options(call.arguments)

    def names() -> Iterator[str]:
        for word in options.operands or ["."]:
            if options.has("-d") or not os.path.isdir(call.path(word)):
                yield word
            else:
                yield from (name for name in _names(call.path(word)) if name[0] != "." or options.has("-A"))

    if any(name not in ("-1", "-d", "-A", "-t", "-r") for name, _ in options.given):
        return None
    return lambda: "".join(name + "\n" for name in sorted(names()))


def xargs(call: Call) -> Output | None:
    words = ["-I{}" if word in ("-i", "--replace") else word for word in call.arguments]
    options = Options(words, _XARGS_VALUES, in_order=True)
    command, slot = options.operands, options.value("-I", "-J", "--replace")
    file = options.value("-a", "--arg-file")
    if ":::" in command:
        command, items = command[: command.index(":::")], command[command.index(":::") + 1 :]
    else:
        text = (call.read([file]) if file else call.stdin)().replace("\0", "\n")
        by_line = slot or options.has("-0", "--null", "-d") or call.name == "parallel"
        items = [line for line in text.split("\n") if line] if by_line else text.split()
    if not command:
        return lambda: " ".join(items) + "\n"
    if call.name == "parallel":
        command = tokens(command[0]) if len(command) == 1 else command
        slot = slot or ("{}" if "{}" in "".join(command) else None)
    if slot:
        _run_for(call, command, slot, _capped(items), together=False)
    else:
        call.launch([*command, *_capped(items)], gathered=True)
    return None


def _run_for(call: Call, command: list[str], slot: str, items: list[str], *, together: bool) -> None:
    # With nothing found the command is still recorded, since its name alone can matter.
    if together or not items or (len(items) > MOST_SINGLE_RUNS and command[-1:] == [slot]):
        call.launch([item for word in command for item in (items if word == slot else [word])], gathered=True)
        return
    for item in _capped(items, MOST_SINGLE_RUNS):
        call.script.spend(sum(len(word) + word.count(slot) * len(item) for word in command))
        call.launch([word.replace(slot, item) for word in command], gathered=True)


def _capped(paths: list[str], most: int = MOST_FILES) -> list[str]:
    return paths if len(paths) <= most else [*paths[:most], summary_of(paths[most:])]


def _names(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder), reverse=True)
    except OSError:
        return []


def _is_empty(path: str) -> bool:
    return not _names(path) if os.path.isdir(path) else os.path.isfile(path) and not os.path.getsize(path)
