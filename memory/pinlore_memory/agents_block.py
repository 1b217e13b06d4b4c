"""A short marked block of confirmed rules in AGENTS.md, for assistants without hooks.

Nothing outside the marks is ever changed.
"""

import os
from typing import NamedTuple

from pinlore_indexing import disk
from pinlore_indexing.errors import PinloreError, Refusal
from pinlore_memory.model import ASSISTANT, ENFORCEMENTS, Health, Memory
from pinlore_memory.store import Store

FILE = "AGENTS.md"
BEGIN = "<!-- pinlore:begin"
END = "<!-- pinlore:end -->"
LARGEST = 4000
"""Characters of rules. Every assistant reads them at every start."""

_OPENING = f"{BEGIN} (written by `pinlore export --format agents-md`; edit the memories, not this block) -->"
_KINDS = ("security", "constraint", "convention")
_LARGEST_FILE = 2**22


class Exported(NamedTuple):
    file: str
    listed: int
    left_out: int
    changed: bool


def belongs(memory: Memory) -> bool:
    """Only what the team confirmed and committed: nothing personal, restricted or of one branch."""
    shared = (memory.layer, memory.status, memory.sensitivity) == ("project", "active", "normal")
    return shared and not memory.branch and (memory.kind in _KINDS or memory.is_rule)


def entry(memory: Memory) -> str:
    """One line that can neither close the block, nor open a comment, nor import a file."""
    places = ", ".join(f"`{anchor.target}`" for anchor in memory.anchors[:3])
    places += ", …" if len(memory.anchors) > 3 else ""
    until = f" Until {memory.expires}." if memory.expires else ""
    line = " ".join(f"{places}{': ' if places else ''}{memory.text}{until}".split())
    line = "".join(character for character in line if character.isprintable())
    pieces = line.replace("<!--", "&lt;!--").split("`")
    for index in range(len(pieces)):
        if index % 2 == 0 or index == len(pieces) - 1:  # Outside a code span.
            pieces[index] = pieces[index].replace("@", "\\@")
    return f"- {'`'.join(pieces)} ({memory.id})"


def export(store: Store) -> Exported:
    """Write the block, or bring it up to date. Raises `Refusal` if the file cannot be changed safely."""
    path, data = _read(store)
    return _write(store, path, data)


def refresh(store: Store) -> Exported | None:
    """As `export`, but only where there is a block already."""
    if not os.path.exists(os.path.join(store.project.root, FILE)):
        return None
    path, data = _read(store)
    return _write(store, path, data) if BEGIN in disk.decode(data) else None


def health(store: Store) -> list[Health]:
    """Whether the block, if there is one, still says what the memories do."""
    try:
        text = disk.decode(_read(store)[1])
    except PinloreError:
        return []  # Then no block was written either.
    if BEGIN not in text:
        return []
    listed = text[text.find(BEGIN) : text.find(END)].splitlines()
    if [line for line in listed if line.startswith("- ") and line.endswith(")")] == _entries(store, text)[0]:
        return [Health(FILE, "ok", "Its block of rules is up to date.")]
    return [
        Health(
            FILE, "warning", "Its block of rules is out of date.", "Run `pinlore export --format agents-md`."
        )
    ]


def without_block(text: str) -> str:
    """The text with the block's lines emptied, so that importing a file does not bring the rules back."""
    start, end = text.find(BEGIN), text.find(END)
    if not 0 <= start < end:
        return text
    return text[:start] + "\n" * text.count("\n", start, end) + text[end + len(END) :]


def _read(store: Store) -> tuple[str, bytes]:
    real = store.project.relative(FILE)
    if real is None or not real.lower().endswith(".md") or real.startswith((".git/", ".pinlore/")):
        raise Refusal(f"{FILE} links to something other than a page of this project. Replace it with a file.")
    path = os.path.join(store.project.root, real)
    try:
        return path, disk.read_bytes(path, _LARGEST_FILE)
    except FileNotFoundError:
        return path, b""
    except OSError as error:
        raise PinloreError(f"Cannot read {path} ({error.strerror}). Check its permissions.") from error


def _write(store: Store, path: str, data: bytes) -> Exported:
    encoding = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(data[:2], "utf-8")
    # Decoded so that every byte comes back as it was, whatever the file's real encoding.
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    try:
        text = data.decode(encoding, errors)
    except UnicodeDecodeError:
        raise Refusal(f"{FILE} is damaged UTF-16. Save it as UTF-8, then export again.") from None
    start, end = text.find(BEGIN), text.find(END)
    if text.count(BEGIN) != text.count(END) or text.count(BEGIN) > 1 or start > end:
        raise Refusal(
            f"The `pinlore:begin` and `pinlore:end` marks in {FILE} do not pair up. Keep one of each."
        )
    lines, left_out = _entries(store, text)
    more = [f"- {left_out} more: run `pinlore context`."] if left_out else []
    newline = "\r\n" if "\r\n" in text else "\n"
    block = newline.join([_OPENING, "## Confirmed rules", "", *(lines + more or ["None yet."]), END])
    if start >= 0:
        text = text[:start] + block + text[end + len(END) :]
    else:
        gap = newline * (2 - text[-2 * len(newline) :].endswith(newline) - text.endswith(newline * 2))
        text += (gap if text.strip("\ufeff") else "") + block + newline
    written = text.encode(encoding, errors)
    try:
        if written != data:
            disk.write_atomically(path, written)
    except OSError as error:
        raise PinloreError(f"Cannot write {path} ({error.strerror}), so it is unchanged.") from error
    return Exported(path, len(lines), left_out, written != data)


def _entries(store: Store, text: str) -> tuple[list[str], int]:
    from pinlore_memory.importing.loaded import stated_in, words_of

    words = words_of(text)
    rules = [memory for memory in store.memories(ASSISTANT, org=False) if belongs(memory)]
    # Those that the file states in its own words need no second copy.
    rules = [memory for memory in rules if not (memory.imported_from and stated_in(words, memory))]
    rules.sort(
        key=lambda m: (
            -ENFORCEMENTS.index(m.enforce),
            m.kind != "security",
            -m.importance,
            m.created or "",
            m.id,
        )
    )
    lines, room = [], LARGEST
    for line in map(entry, rules):
        if len(line) < room:
            lines.append(line)
            room -= len(line) + 1
    return lines, len(rules) - len(lines)
