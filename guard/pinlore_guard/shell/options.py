"""A program's arguments, read the way getopt reads them."""

from collections.abc import Sequence


class Options:
    """`valued` names the options that take a value, with spaces between: `"-n --lines"`.

    With `in_order`, the first operand ends the options, as it does for a launcher.
    """

    def __init__(self, arguments: Sequence[str], valued: str = "", *, in_order: bool = False) -> None:
        self.given: list[tuple[str, str]] = []
        self.operands: list[str] = []
        self.dashes: int | None = None
        """How many operands came before `--`."""
        takes_value = valued.split()
        rest = iter(arguments)
        for word in rest:
            if word == "--":
                self.dashes = len(self.operands)
                self.operands += rest
            elif not word.startswith("-") or word == "-":
                self.operands += [word, *rest] if in_order else [word]
            elif word.startswith("--") or word in takes_value:
                name, equals, value = word.partition("=")
                self.given.append((name, next(rest, "") if name in takes_value and not equals else value))
            else:
                for index, letter in enumerate(word[1:], 2):
                    if "-" + letter in takes_value:
                        self.given.append(("-" + letter, word[index:] or next(rest, "")))
                        break
                    self.given.append(("-" + letter, ""))

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.given)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.given if name in names]

    def value(self, *names: str) -> str | None:
        """The last value given."""
        values = self.values(*names)
        return values[-1] if values else None
