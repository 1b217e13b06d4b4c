"""What a script of sed's everyday commands, or of `perl -p`'s substitutions, makes of a text."""

import re
from collections.abc import Callable
from typing import NamedTuple

from pinlore_guard.shell.model import MOST_CHARACTERS, UNKNOWN
from pinlore_guard.shell.tools.readers import lines_of
from pinlore_guard.shell.tools.regexes import Regex, Unsupported, compile_pattern, delimited, fill

Address = int | str | Regex | None
"""A line number, `$`, `+N` or a pattern."""


class _Step(NamedTuple):
    first: Address
    last: Address
    negated: bool
    name: str
    text: str = ""
    substitute: Callable[[str], tuple[str, bool]] | None = None
    end: int = 0
    """For a `{`, the index of its `}`."""


def run_sed(script: str, dialect: str, text: str, quiet: bool, whole: bool) -> str:
    """With `whole`, as under `-z`, the text is one line."""
    try:
        steps = _parse(script, dialect)
        if not whole:
            return _run(steps, [line.removesuffix("\n") for line in lines_of(text)], quiet=quiet)
        if quiet or "\0" in text or any(step.name != "s" for step in steps):
            raise Unsupported
        return _run(steps, [text], quiet=False).removesuffix("\n")
    except Unsupported:
        return UNKNOWN


def run_perl(script: str, text: str, whole: bool) -> str:
    substitutions = []
    try:
        while script := script.lstrip("; \n"):
            if script[0] != "s" or script[1:2] in "([<" or UNKNOWN in text + script:
                raise Unsupported
            substitute, end = _substitution(script, 1, "perl")
            substitutions.append(substitute)
            script = script[end:]
        records = [text] if whole else lines_of(text)
        for substitute in substitutions:
            records = [substitute(record)[0] for record in records]
    except Unsupported:
        return UNKNOWN
    return "".join(records)


def _parse(script: str, dialect: str) -> list[_Step]:
    steps: list[_Step] = []
    blocks, at = [], 0
    while (at := _skip(script, at, "; \t\n")) < len(script):
        first, at = _address(script, at, dialect)
        last, at = _address(script, at + 1, dialect) if script.startswith(",", at) else (None, at)
        end = _skip(script, at, "! ")
        step = _Step(first, last, "!" in script[at:end], script[end : end + 1])
        at = end + 1
        if step.name == "s":
            substitute, at = _substitution(script, at, dialect)
            step = step._replace(substitute=substitute)
        elif step.name in ("a", "i", "c"):
            text, at = delimited(script + "\n", _skip(script, at, " "), "\n")
            text = text.removeprefix("\\").removeprefix("\n")
            escapes = {"n": "\n", "t": "\t"}
            text = re.sub(r"(?s)\\(.)", lambda found: escapes.get(found[1], found[1]), text)  # noqa: B023
            step = step._replace(text=text + "\n")
        elif step.name == "y":
            substitute, at = _transliteration(script, at)
            step = step._replace(substitute=substitute)
        elif step.name == "{":
            blocks.append(len(steps))
        elif step.name == "}" and blocks:
            opening = blocks.pop()
            steps[opening] = steps[opening]._replace(end=len(steps))
        elif step.name not in ("d", "p", "q", "n", "N"):
            raise Unsupported
        steps.append(step)
    if blocks:
        raise Unsupported
    return steps


def _transliteration(script: str, at: int) -> tuple[Callable[[str], tuple[str, bool]], int]:
    old, end = delimited(script, at + 1, script[at : at + 1])
    new, end = delimited(script, end, script[at : at + 1])
    if len(old) != len(new) or "\\" in old + new:
        raise Unsupported
    table = str.maketrans(old, new)
    return lambda text: (text.translate(table), False), end


def _skip(script: str, at: int, characters: str) -> int:
    while at < len(script) and script[at] in characters:
        at += 1
    return at


def _address(script: str, at: int, dialect: str) -> tuple[Address, int]:
    if script.startswith("/", at):
        pattern, at = delimited(script, at + 1, "/")
        return compile_pattern(pattern, dialect), at
    found = re.compile(r"\+?[0-9]{1,9}|\$").match(script, at)
    if not found:
        return None, at
    return int(found[0]) if found[0].isdigit() else found[0], found.end()


def _substitution(script: str, at: int, dialect: str) -> tuple[Callable[[str], tuple[str, bool]], int]:
    """A function that gives the new text and whether to print it, and where the command ends."""
    delimiter, is_perl = script[at : at + 1], dialect == "perl"
    is_braced = is_perl and script.startswith("{", at)
    pattern, at = delimited(script, at + 1, "}" if is_braced else delimiter)
    if is_braced and not script.startswith("{", at):
        raise Unsupported
    replacement, at = delimited(script, at + is_braced, "}" if is_braced else delimiter)
    if is_perl:
        pattern = re.sub(r"\\Q([^$@\\]*)(?:\\E|\Z)", lambda quoted: re.escape(quoted[1]), pattern)
    end = _skip(script, at, "gimsx" if is_perl else "gpiI0123456789")
    flags = script[at:end]
    if script[end:].lstrip(" ")[:1] not in ";\n}" or (is_perl and re.search(r"(?<!\\)[$@]\w", pattern)):
        raise Unsupported
    if not dialect:
        pattern = pattern.replace("\\" + delimiter, f"[{delimiter}]")
    modes = sum({"m": re.M, "s": re.S, "x": re.X}.get(flag, 0) for flag in set(flags))
    regex = compile_pattern(pattern, dialect, ignore_case="i" in flags.lower(), flags=modes)
    wanted = int("".join(filter(str.isdigit, flags))[:9] or 1)

    def substitute(text: str) -> tuple[str, bool]:
        seen = 0

        def replace(found: re.Match[str]) -> str:
            nonlocal seen
            seen += 1
            if seen * len(replacement) > MOST_CHARACTERS:
                raise Unsupported
            applies = seen == wanted or (seen > wanted and "g" in flags)
            return fill(replacement, found, perl=is_perl) if applies else found[0]

        result = regex.sub(replace, text)
        if len(result) > MOST_CHARACTERS:
            raise Unsupported
        return result, "p" in flags and seen >= wanted

    return substitute, end


def _run(steps: list[_Step], lines: list[str], *, quiet: bool) -> str:
    if len(steps) * (sum(map(len, lines)) + len(lines)) > 10 * MOST_CHARACTERS:
        raise Unsupported
    addresses = _Addresses(steps, len(lines))
    out: list[str] = []
    number, ended_by = 0, ""
    while number < len(lines) and ended_by != "q":
        line, number = lines[number], number + 1
        appended: list[str] = []
        ended_by, skipped_to = "", 0
        for index, step in enumerate(steps):
            if index < skipped_to or addresses.select(index, line, number) == step.negated:
                skipped_to = max(skipped_to, step.end)
            elif step.substitute:
                line, prints = step.substitute(line)
                out += [line + "\n"] if prints else []
            elif step.name == "a":
                appended.append(step.text)
            elif step.name in "nN" and number < len(lines):
                out += ([] if quiet or step.name == "N" else [line + "\n"]) + appended
                line = f"{line}\n{lines[number]}" if step.name == "N" else lines[number]
                number, appended = number + 1, []
            else:
                if step.name in "ip" or (step.name == "c" and index not in addresses.open):
                    out.append(step.text or line + "\n")
                if step.name in "cdqnN":
                    ended_by = step.name
                    break
        out += ([] if quiet or ended_by in ("c", "d") else [line + "\n"]) + appended
    return "".join(out)


class _Addresses:
    """Which lines each step applies to."""

    def __init__(self, steps: list[_Step], total: int) -> None:
        self._steps, self._total = steps, total
        self.open = {index: 0 for index, step in enumerate(steps) if step.first == 0}
        """Each range that is under way, with the line on which it began. `0,/x/` is from the start."""
        self._begun = set(self.open)

    def select(self, index: int, line: str, number: int) -> bool:
        def matches(address: Address) -> bool:
            return address.search(line) if isinstance(address, Regex) else address in (None, number)

        first, last = (self._total if each == "$" else each for each in self._steps[index][:2])
        if last is None:
            return matches(first)
        is_start = index not in self.open and matches(first)
        if index not in self.open:
            # An earlier step may have consumed the line with that number.
            is_late = isinstance(first, int) and first < number and index not in self._begun
            if not (is_start or is_late):
                return False
            self.open[index] = number
            self._begun.add(index)
        if isinstance(last, str):
            last = self.open[index] + int(last)
        if number >= last if isinstance(last, int) else self.open[index] != number and matches(last):
            del self.open[index]
        return is_start or not isinstance(last, int) or number <= last
