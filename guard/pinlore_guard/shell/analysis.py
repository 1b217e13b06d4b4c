"""Step through a shell command as a shell would, on a make-believe disk.

Every branch is taken and nothing is run. What cannot be told without running is `UNKNOWN`.
"""

import os
from collections.abc import Mapping, Sequence
from functools import lru_cache

from pinlore_guard.shell.call import Call
from pinlore_guard.shell.lexing import HEREDOC, REDIRECTIONS, SEPARATORS, lift_heredocs, tokens
from pinlore_guard.shell.model import (
    MOST_CHARACTERS,
    MOST_COMMANDS,
    MOST_DEPTH,
    UNKNOWN,
    Command,
    TooComplex,
    concatenated,
    program_name,
)
from pinlore_guard.shell.plan import Plan
from pinlore_guard.shell.state import Output, Scope
from pinlore_guard.shell.tools.table import model_of
from pinlore_guard.shell.words import BREAK, Expander

_KEYWORDS = frozenset(
    ("if", "then", "elif", "else", "fi", "while", "until", "for", "select", "do", "done", "case", "esac")
) | {"function", "coproc", "{", "}", "!", "[["}
_DECLARATIONS = ("export", "declare", "typeset", "local", "readonly")


def analyse(text: str, cwd: str, env: Mapping[str, str] | None = None) -> "Script":
    """What a command would do. `env` defaults to this process's environment. Never raises on bad syntax."""
    script = Script()
    try:
        if len(text) > MOST_CHARACTERS:
            raise TooComplex(f"it is longer than {MOST_CHARACTERS:,} characters")
        text = text.encode(errors="replace").decode().replace("\0", "")
        script.run(text, Scope(os.path.realpath(cwd), os.environ if env is None else env), unknown)
    except TooComplex as error:
        script.problem = str(error)
    except MemoryError:
        script.problem = "it needs too much memory"
    except RecursionError:
        script.problem = f"it nests more than {MOST_DEPTH} deep"
    return script


def unknown() -> str:
    return UNKNOWN


class Script(Plan):
    def __init__(self) -> None:
        super().__init__()
        self.gathering = False
        """Whether the commands now met get their arguments from a search."""
        self.seconds_matching = 0.0
        """The time that slow regular expressions have taken."""
        self._heredocs: list[tuple[str, bool]] = []
        self._depth = self._steps = self._characters = 0

    def run(self, text: str, scope: Scope, stdin: Output, *, gathered: bool = False) -> Output:
        """Analyse shell source in `scope`."""
        self._descend()
        self.spend(len(text))
        was_gathering, self.gathering = self.gathering, self.gathering or gathered
        text = lift_heredocs(text, self._heredocs)
        found = tokens(text)
        if _is_flat(found):
            output = self.run_flat(found, scope, stdin)
        else:
            from pinlore_guard.shell.compound import run_compound

            output = run_compound(self, text, scope, stdin)
        self._depth -= 1
        self.gathering = was_gathering
        return output

    def run_flat(self, found: list[str], scope: Scope, stdin: Output) -> Output:
        """Lists and pipelines of simple commands. Most commands are no more, and need no grammar."""
        outputs: list[Output] = []
        piped: Output | None = None
        start = 0
        for index, token in enumerate([*found, ";"]):
            if token not in SEPARATORS:
                continue
            words, start = found[start:index], index + 1
            if not words:
                continue
            pipes_on = token in ("|", "|&")
            in_subshell = pipes_on or piped or token == "&"
            output = self.run_simple(words, scope.copy() if in_subshell else scope, piped or stdin)
            piped = output if pipes_on else None
            outputs += [] if pipes_on else [output]
        return joined(outputs)

    def run_simple(self, found: list[str], scope: Scope, stdin: Output) -> Output:
        """One command, from its assignments, words and redirections."""
        self.step()
        expander = self.expander(scope, stdin)
        raw, redirections = split_redirections(found)
        while raw and raw[0] in _KEYWORDS:  # Left over where the syntax is broken.
            del raw[0]
        assigned = {}
        while raw and (assignment := _assignment(raw[0], expander)):
            assigned[assignment[0]] = assignment[1]
            del raw[0]
        words: list[str] = []
        for word in raw:
            if word.startswith("("):
                self.run(word[1:].removesuffix(")"), scope.copy(), stdin)
            elif raw[0] in _DECLARATIONS and (assignment := _assignment(word, expander)):
                words.append("=".join(assignment))
            else:
                words += expander.fields(word)
        if not words:
            for name, value in assigned.items():
                scope.assign(name, value)
        env, gathered = scope.environment() | assigned, expander.gathered or self.gathering
        command = Command("", tuple(words), scope.cwd, env, tuple(expander.globs), gathered)
        if not redirections:
            return self.start(command, scope, stdin)
        streams = Redirected(
            Call(self, scope, command._replace(words=command.words or (":",)), stdin), redirections
        )
        return streams.finish(self.start(command, scope, streams.stdin) if words else streams.source)

    def start(self, command: Command, scope: Scope, stdin: Output) -> Output:
        """Record a command whose words are final, and apply the model of its program."""
        if not command.words:
            return str
        self._descend()
        command = command._replace(name=program_name(command.words[0]))
        self.commands.append(command)
        call = Call(self, scope, command, stdin)
        output = model_of(call)(call) or call.opaque()
        self._depth -= 1
        return lru_cache(1)(output)

    def expander(self, scope: Scope, stdin: Output) -> Expander:
        return Expander(scope, lambda text: self.run(text, scope.copy(), stdin)(), self._as_file, self.spend)

    def heredoc(self, name: str, expander: Expander) -> str:
        number = name.removeprefix(HEREDOC)
        if not number.isdecimal() or len(number) > 9 or int(number) >= len(self._heredocs):
            return UNKNOWN
        body, expands = self._heredocs[int(number)]
        return expander.heredoc(body) if expands else body

    def set_parameters(self, scope: Scope, parameters: Sequence[str]) -> None:
        for number in range(10):
            scope.variables[str(number)] = parameters[number] if number < len(parameters) else ""
        scope.variables["@"] = scope.variables["*"] = BREAK.join(parameters[1:])

    def step(self) -> None:
        self._steps += 1
        if self._steps > 3 * MOST_COMMANDS or len(self.commands) > MOST_COMMANDS:
            raise TooComplex(f"it runs more than {MOST_COMMANDS:,} commands")

    def spend(self, characters: int) -> None:
        """Count text that the analysis makes up, which a short command can double again and again."""
        self._characters += characters
        if self._characters > 10 * MOST_CHARACTERS:
            raise TooComplex(f"it expands to more than {10 * MOST_CHARACTERS:,} characters")

    def _descend(self) -> None:
        self.step()
        self._depth += 1
        if self._depth > MOST_DEPTH:
            raise TooComplex(f"it nests more than {MOST_DEPTH} deep")

    def _as_file(self, text: str) -> str:
        path = f"/dev/fd/{100 + self._steps}"
        self.files.write(path, text)
        return path


class Redirected:
    """A command's redirections. Files are emptied before it runs, and filled by `finish`."""

    def __init__(self, call: Call, redirections: list[tuple[str, str]]) -> None:
        self._call, self._target = call, ""
        self.stdin = call.stdin
        self.source: Output = str
        """What `$(< FILE)` prints."""
        expander = call.script.expander(call.scope, call.stdin)
        for operator, raw in redirections:
            kind = operator.lstrip("0123456789")
            if raw.startswith(HEREDOC):
                self.stdin = constant(call.script.heredoc(raw, expander))
            elif kind == "<<<":
                self.stdin = constant(expander.text(raw) + "\n")
            else:
                self._open(operator, kind, (expander.fields(raw) or [""])[0])

    def _open(self, operator: str, kind: str, word: str) -> None:
        if kind in (">&", "<&") and (word.isdigit() or word == "-"):
            return
        if kind == "<":
            self.stdin = self.source = self._call.read([word])
        elif (
            operator.removesuffix(kind) in ("", "1")
            and kind != "<>"
            and self._call.command.words != ("exec",)
        ):
            self._call.write(word, "", append=kind.endswith(">>"))
            self._target = word
        else:
            self._call.write(word, append=kind.endswith(">>"))

    def finish(self, output: Output) -> Output:
        if not self._target:
            return output
        files, path = self._call.files, self._call.path(self._target)
        if files.is_written(path):
            text = output()
            self._call.script.spend(len(text))
            files.write(path, (files.text(path) or "") + text)
        return str


def split_redirections(found: list[str]) -> tuple[list[str], list[tuple[str, str]]]:
    words, redirections = [], []
    rest = iter(found)
    for token in rest:
        if token.lstrip("0123456789") in REDIRECTIONS:
            redirections.append((token, next(rest, "")))
        elif token not in SEPARATORS:
            words.append(token)
    return words, redirections


def constant(text: str) -> Output:
    return lambda: text


def joined(outputs: list[Output]) -> Output:
    return outputs[0] if len(outputs) == 1 else lambda: concatenated(output() for output in outputs)


def _is_flat(found: list[str]) -> bool:
    previous = ";"
    for token in found:
        if token.endswith("()") or token[0] == "(" or (previous in SEPARATORS and token in _KEYWORDS):
            return False
        previous = token
    return True


def _assignment(word: str, expander: Expander) -> tuple[str, str] | None:
    target, equals, value = word.partition("=")
    name = target.removesuffix("+")
    if not equals or not name.isidentifier():
        return None
    before = expander.scope.variables.get(name, "") if name != target else ""
    if not value.startswith("("):
        return name, before + expander.text(value)
    items = [field for item in split_redirections(tokens(value[1:-1]))[0] for field in expander.fields(item)]
    return name, BREAK.join([before, *items] if before else items)
