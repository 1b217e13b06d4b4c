"""sed, with its everyday commands, and the substitutions of `perl -p`."""

import re
from collections.abc import Callable
from typing import NamedTuple

from pinlore_guard.shell.call import Call
from pinlore_guard.shell.model import AIM, EDIT, MOST_CHARACTERS, UNKNOWN
from pinlore_guard.shell.options import Options
from pinlore_guard.shell.state import Output
from pinlore_guard.shell.tools.patience import bounded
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


def sed(call: Call) -> Output:
    words, suffix = _without_in_place(call.arguments)
    options = Options(words, "-e -f -l --expression --file")
    scripts, files = options.values("-e", "--expression"), options.operands
    scripts += [call.text(file) for file in options.values("-f", "--file")]
    if not scripts:
        scripts, files = files[:1], files[1:]
    script, quiet = "\n".join(scripts), options.has("-n", "--quiet", "--silent")
    dialect = "extended" if options.has("-E", "-r", "--regexp-extended") else ""

    def edited(text: str) -> str:
        if UNKNOWN in text + script or options.has("-z", "--null-data"):
            return call.opaque(lambda: text)()
        return bounded(call, _sed_edit, script, dialect, text, quiet)

    for target in re.findall(r"(?m)(?:^|[;/])[gp]*w +([\w./-]+)$", script):
        call.write(target)
    if suffix is None:
        first, _, last = script.removesuffix("p").partition(",")
        is_range = quiet and script.endswith("p") and (first + last).isdecimal() and len(script) < 20
        text = call.read(files, int(first or 1), int(last or first)) if is_range else call.read(files)
        return lambda: edited(text())
    rewrite(call, files, suffix, edited)
    return str


def rewrite(call: Call, files: list[str], backup_suffix: str, edited: Callable[[str], str]) -> None:
    for file in filter(None, files):
        text = call.files.text(call.path(file))
        if text is None:
            call.note(AIM, call.path(file))
            continue
        if backup_suffix:
            call.write(file + backup_suffix, text)
        call.write(file, edited(text), kind=EDIT)


def perl_edit(call: Call, script: str, text: str, *, whole: bool) -> str:
    """What `perl -p` makes of a text, if the script is nothing but plain substitutions."""
    return bounded(call, _perl_edit, script, text, whole)


def _sed_edit(script: str, dialect: str, text: str, quiet: bool) -> str:
    try:
        return _run(_parse(script, dialect), text, quiet=quiet)
    except Unsupported:
        return UNKNOWN


def _perl_edit(script: str, text: str, whole: bool) -> str:
    substitutions = []
    try:
        while script := script.lstrip("; \n"):
            if script[0] != "s" or script[1:2] in "{([<" or UNKNOWN in text + script:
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


def _without_in_place(arguments: tuple[str, ...]) -> tuple[list[str], str | None]:
    """The other arguments, and the backup suffix if the edit is in place. BSD's suffix stands apart."""
    words, suffix, previous = [], None, ""
    for word in arguments:
        if previous.endswith("i") and suffix == "" and word in ("", ".bak", ".orig"):
            suffix = word
        elif found := re.fullmatch(r"(-[nErsuz]*)[iI](.*)|--in(?:-place|-p|-pl)?(?:=(.*))?", word):
            suffix = found[2] or found[3] or ""
            words += [found[1]] if found[1] and found[1] != "-" else []
        else:
            words.append(word)
        previous = word
    return words, suffix


def _parse(script: str, dialect: str) -> list[_Step]:
    steps, at = [], 0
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
        elif step.name not in ("d", "p", "q"):
            raise Unsupported
        steps.append(step)
    return steps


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
    pattern, at = delimited(script, at + 1, delimiter)
    replacement, at = delimited(script, at, delimiter)
    end = _skip(script, at, "gimsx" if is_perl else "gpiI0123456789")
    flags = script[at:end]
    if script[end:].lstrip(" ")[:1] not in ";\n" or (is_perl and re.search(r"(?<!\\)[$@]\w", pattern)):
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


def _run(steps: list[_Step], text: str, *, quiet: bool) -> str:
    lines = [line.removesuffix("\n") for line in lines_of(text)]
    if len(steps) * len(text) > 10 * MOST_CHARACTERS:
        raise Unsupported
    # Each open range, with the line on which it began. `0,/x/` is open from the start.
    ranges = {index: 0 for index, step in enumerate(steps) if step.first == 0}
    out: list[str] = []
    for number, line in enumerate(lines, 1):
        appended, ended_by = [], ""
        for index, step in enumerate(steps):
            if _selects(step, index, ranges, line, number, len(lines)) == step.negated:
                continue
            if step.substitute:
                line, prints = step.substitute(line)
                out += [line + "\n"] if prints else []
            elif step.name == "a":
                appended.append(step.text)
            elif step.name in "ip" or (step.name == "c" and index not in ranges):
                out.append(step.text or line + "\n")
            if step.name in "cdq":
                ended_by = step.name
                break
        out += ([] if quiet or ended_by in ("c", "d") else [line + "\n"]) + appended
        if ended_by == "q":
            break
    return "".join(out)


def _selects(step: _Step, index: int, ranges: dict[int, int], line: str, number: int, total: int) -> bool:
    def matches(address: Address) -> bool:
        return address.search(line) if isinstance(address, Regex) else address in (None, number)

    first, last = (total if address == "$" else address for address in (step.first, step.last))
    if index not in ranges:
        if not matches(first):
            return False
        if last is None:
            return True
        ranges[index] = number
    if isinstance(last, str):
        last = ranges[index] + int(last)
    if number >= last if isinstance(last, int) else ranges[index] != number and matches(last):
        del ranges[index]
    return True
