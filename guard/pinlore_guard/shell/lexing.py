"""Words, operators and here-documents.

tree-sitter-bash gives a command its structure, but misreads some words (`$A/$B-x`, a backslash at
the start of a line, a continuation inside a word) and many here-documents (two on a line, one followed by
`;`, leading blanks). So here-documents are lifted out before parsing, and words are split here.
"""

from pinlore_guard.shell.model import MOST_DEPTH, TooComplex

HEREDOC = "\ufdd2"
"""Followed by a number, names a lifted here-document as if it were a file."""

SEPARATORS = ("&&", "||", "|&", ";;", "|", "&", ";", "\n")
REDIRECTIONS = ("&>>", "<<<", "&>", ">>", ">|", ">&", "<&", "<>", ">", "<")
_OPERATORS = REDIRECTIONS + SEPARATORS
_CLOSERS = {"(": ")", "{": "}", '"': '"', "`": "`"}


def end_of(text: str, start: int, depth: int = 0) -> int:
    """The index after the quote, bracket or escape that opens at `start`; the text's end if unclosed."""
    if depth > MOST_DEPTH:
        raise TooComplex(f"it nests more than {MOST_DEPTH} deep")
    opener = text[start]
    if opener == "\\":
        return start + 2
    if opener == "'" and text[start - 1 : start] != "$":
        return text.find("'", start + 1) + 1 or len(text)
    closer, at = _CLOSERS.get(opener, "'"), start + 1
    inner = {"(": "\\'\"`(", "{": "\\'\"`", '"': "\\`"}.get(opener, "\\")
    while at < len(text):
        char = text[at]
        if char == closer:
            return at + 1
        if char in inner:
            at = end_of(text, at, depth + 1)
        elif char == "$" and opener not in "'`" and text[at + 1 : at + 2] in ("(", "{"):
            at = end_of(text, at + 1, depth + 1)
        elif char == "#" and opener == "(" and text[at - 1] in " \t\n":
            at = _line_end(text, at)
        else:
            at += 1
    return len(text)


def tokens(text: str) -> list[str]:
    """Operators and words, still quoted. A redirection keeps its descriptor: `2>`."""
    found: list[str] = []
    start = at = 0
    while at < len(text):
        char = text[at]
        if char in "\\'\"`(":
            at = end_of(text, at)
        elif (char == "$" and text[at + 1 : at + 2] == "{") or text[at : at + 2] in ("<(", ">("):
            at = end_of(text, at + 1)
        elif char == "#" and at == start:
            start = at = _line_end(text, at)
        elif char in " \t\r\n<>&|;":
            word = text[start:at]
            operator = "" if char in " \t\r" else next(o for o in _OPERATORS if text.startswith(o, at))
            found += [word + operator] if char in "<>" and word.isdigit() else filter(None, (word, operator))
            start = at = at + (len(operator) or 1)
        else:
            at += 1
    return [*found, text[start:]] if start < len(text) else found


def lift_heredocs(text: str, bodies: list[tuple[str, bool]]) -> str:
    """The text with continuations joined and each here-document turned into `< NAME`.

    Each body is appended to `bodies`, with whether the shell expands it.
    """
    if "<<" not in text and "\\" not in text:
        return text
    out: list[str] = []
    waiting: list[tuple[str, bool]] = []
    nesting: list[str] = []
    at = 0
    while at < len(text):
        char, end, piece = text[at], at + 1, None
        if char == "\\":
            end = at + (3 if text.startswith("\r\n", end) else 2)
            if text[end - 1 : end] == "\n":
                piece = ""
            elif out and out[-1] == "\n" and nesting[-1:] != ['"']:
                piece = " " + text[at:end]
        elif nesting[-1:] == ['"']:
            if char == '"':
                nesting.pop()
            elif text.startswith("$(", at) and not text.startswith("$((", at):
                nesting.append("(")
                end += 1
        elif char == "'" or text.startswith("((", at):
            end = end_of(text, at)
        elif char in '"(':
            nesting.append(char)
        elif char == ")":
            del nesting[-1:]
        elif char == "#" and text[at - 1 : at] in " \t\n;":
            end = _line_end(text, at)
        elif text.startswith("<<<", at):
            end += 2
        elif text.startswith("<<", at):
            piece = f"< {HEREDOC}{len(bodies) + len(waiting)} "
            end = _read_delimiter(text, at + 2, waiting)
        elif char == "\n":
            piece = "\n"
            while waiting:
                end = _read_body(text, end, *waiting.pop(0), bodies)
        out.append(text[at:end] if piece is None else piece)
        at = end
    bodies += [("", False)] * len(waiting)
    return "".join(out)


def _read_delimiter(text: str, at: int, waiting: list[tuple[str, bool]]) -> int:
    strips_tabs = text.startswith("-", at)
    at += strips_tabs
    while text[at : at + 1] in (" ", "\t"):
        at += 1
    start = at
    while at < len(text) and text[at] not in " \t\r\n;&|<>()":
        at = end_of(text, at) if text[at] in "\\'\"" else at + 1
    waiting.append((text[start:at], strips_tabs))
    return at


def _read_body(text: str, at: int, word: str, strips_tabs: bool, bodies: list[tuple[str, bool]]) -> int:
    delimiter = word.replace("'", "").replace('"', "").replace("\\", "")
    lines = []
    while at < len(text):
        end = _line_end(text, at)
        line, at = text[at:end].lstrip("\t" if strips_tabs else ""), end + 1
        if line.removesuffix("\r") == delimiter:
            break
        if line.startswith(delimiter + ")"):  # Bash accepts this at the end of a `$(...)`.
            at = end - len(line) + len(delimiter)
            break
        lines.append(line + "\n")
    bodies.append(("".join(lines), delimiter == word))
    return at


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end
