"""Adding to and removing from a JSON text without touching a byte of the rest, comments included."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

Path = tuple[str | int, ...]

_GAP = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*", re.DOTALL)
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|//[^\n]*|/\*.*?\*/', re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(r'"(?:[^"\\]|\\.)*"|,(?=\s*[}\]])')


class _Item(NamedTuple):
    """A member of an object or an element of an array, as offsets."""

    key: str | int
    start: int
    value: int
    end: int


class JsonText:
    def __init__(self, text: str, *, comments: bool = False) -> None:
        """Raises `ValueError` unless the text is a JSON object. `comments` allows trailing commas too."""
        self.text = text
        self._comments = comments
        if not isinstance(self.get(()), dict):
            raise ValueError("it does not hold a JSON object")
        indented = re.search(r'\n([ \t]+)"', text)
        self._step = indented[1] if indented else "  "
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def get(self, path: Path) -> Any:
        """The value there, or None."""
        value = json.loads(self._bare)
        for key in path:
            try:
                value = value[key]
            except (LookupError, TypeError):
                return None
        return value

    def source(self, path: Path) -> str:
        item = self._find(path)
        return self.text[item.value : item.end]

    def replace_source(self, path: Path, source: str) -> None:
        item = self._find(path)
        self.text = self.text[: item.value] + source + self.text[item.end :]

    def add(self, path: Path, key: str | None, value: object) -> None:
        """A last member of the object at `path`, or without a key a last element of the array."""
        text, container = self.text, self._find(path)
        items = list(self._items(container))
        closer = container.end - 1
        place = len(text[:closer].rstrip())
        one_line = bool(items) and "\n" not in text[container.value : closer]
        indent = self._indent(items[0].start) if items else self._indent(container.start) + self._step
        written = json.dumps(value, indent=None if one_line else self._step, ensure_ascii=False)
        written = written if key is None else f"{json.dumps(key)}: {written}"
        added = f" {written}" if one_line else f"\n{written}".replace("\n", self._newline + indent)
        if items and self._has_comma_after(items[-1]):
            self.text = text[:place] + added + "," + text[place:]
        elif items:
            self.text = text[: items[-1].end] + "," + text[items[-1].end : place] + added + text[place:]
        else:
            self.text = text[:place] + added + self._newline + self._indent(container.start) + text[closer:]

    def remove(self, path: Path) -> None:
        text, bare, container = self.text, self._uncommented, self._find(path[:-1])
        items, item = list(self._items(container)), self._find(path)
        start = len(text[: item.start].rstrip())
        if item == items[-1] and self._has_comma_after(item):
            comma = self._skip(item.end)
            self.text = text[:comma] + text[comma + 1 :]
            self.text = text[:start] + self._after(start, item.end)
        elif item != items[-1]:
            comma = bare.index(",", item.end)
            rest = text[item.end : comma] + text[comma + 1 :]
            self.text = (
                text[:start] + rest if rest.lstrip(" \t")[0] in "\r\n" else text[: item.start] + rest.lstrip()
            )
        elif len(items) > 1:
            comma = bare.rindex(",", 0, item.start)
            self.text = text[:comma] + text[comma + 1 : start] + self._after(start, item.end)
        elif text[container.value + 1 : start].strip() or text[item.end : container.end - 1].strip():
            self.text = text[:start] + self._after(start, item.end)
        else:
            self.text = text[:start] + text[container.end - 1 :]

    def _after(self, start: int, end: int) -> str:
        """The text from `end` on, kept out of any line comment that ends at `start`."""
        follows_comment = self._uncommented[start - 1] == " " and not self.text[:start].endswith("*/")
        return self._newline * (follows_comment and self.text[end] not in "\r\n") + self.text[end:]

    @property
    def _bare(self) -> str:
        """The text with spaces in place of its comments and trailing commas."""
        return _blanked(_STRING_OR_LAST_COMMA, self._uncommented) if self._comments else self.text

    @property
    def _uncommented(self) -> str:
        return _blanked(_STRING_OR_COMMENT, self.text) if self._comments else self.text

    def _has_comma_after(self, item: _Item) -> bool:
        return self.text[self._skip(item.end)] == ","

    def _find(self, path: Path) -> _Item:
        start = self._skip(0)
        item = _Item("", start, start, len(self._bare.rstrip()))
        for key in path:  # Of two members with one key, the last counts.
            item = [each for each in self._items(item) if each.key == key][-1]
        return item

    def _items(self, container: _Item) -> Iterator[_Item]:
        bare, decoder = self._bare, json.JSONDecoder()
        start, index = self._skip(container.value + 1), 0
        while start < container.end - 1:
            key: str | int = index
            value = start
            if bare[container.value] == "{":
                key, end = decoder.raw_decode(bare, start)
                value = self._skip(self._skip(end) + 1)
            end = decoder.raw_decode(bare, value)[1]
            yield _Item(key, start, value, end)
            start, index = self._skip(self._skip(end) + 1), index + 1

    def _skip(self, offset: int) -> int:
        gap = _GAP.match(self.text, offset)
        return gap.end() if gap else offset

    def _indent(self, offset: int) -> str:
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip(" \t"))]


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Spaces in place of each match that is not a string."""
    return pattern.sub(lambda match: match[0] if match[0][0] == '"' else " " * len(match[0]), text)
