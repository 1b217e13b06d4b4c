"""Which file a JavaScript or TypeScript import names: by a relative path, or through tsconfig.json."""

import json
import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from pinlore_indexing.uses.files import File, Files, folders_above

_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".d.ts")
_COMPILED_FROM = {".js": (".ts", ".tsx"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}
_STRING = r'("(?:[^"\\\n]|\\.)*")'
_LARGEST_CONFIG = 100_000
_MOST_EXTENDED = 5


def find(files: Files, importer: str, specifier: str) -> File | None:
    folder = posixpath.dirname(importer)
    bases = (
        [posixpath.join(folder, specifier)]
        if specifier.startswith(".")
        else _mapped(files, folder, specifier)
    )
    for base in map(posixpath.normpath, bases):
        stem, suffix = posixpath.splitext(base)
        paths = [stem + each for each in _COMPILED_FROM.get(suffix, ())] + [base] * (suffix in _SUFFIXES)
        paths += [start + each for start in (base, posixpath.normpath(f"{base}/index")) for each in _SUFFIXES]
        if found := next(filter(None, map(files.get, paths)), None):
            return found
    return None


def _mapped(files: Files, folder: str, specifier: str) -> list[str]:
    """The nearest configuration's `paths`, and then its `baseUrl`."""
    options = list(_options(files, folder))
    root = next(
        (posixpath.join(at, o["baseUrl"]) for at, o in options if isinstance(o.get("baseUrl"), str)), None
    )
    at, paths = next(((at, o["paths"]) for at, o in options if isinstance(o.get("paths"), dict)), ("", {}))
    found = []
    for pattern in sorted(paths, key=lambda each: -len(each.partition("*")[0])):
        start, star, end = pattern.partition("*")
        if specifier == pattern or (star and specifier.startswith(start) and specifier.endswith(end)):
            middle = specifier[len(start) : len(specifier) - len(end)]
            listed = paths[pattern] if isinstance(paths[pattern], list) else []
            found += [posixpath.join(root or at, str(each).replace("*", middle)) for each in listed]
    return found + ([posixpath.join(root, specifier)] if root else [])


def _options(files: Files, folder: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Its compiler options and those that it extends, each with its folder."""
    folders = folders_above(f"{folder}/")
    names = (posixpath.join(each, name) for each in folders for name in ("tsconfig.json", "jsconfig.json"))
    path = next(filter(files.exists, names), None)
    for _ in range(_MOST_EXTENDED):
        if path is None:
            return
        config, here = _parse(files.workspace.read(path) or ""), posixpath.dirname(path)
        if isinstance(options := config.get("compilerOptions"), dict):
            yield here, options
        extended, path = config.get("extends"), None
        if isinstance(extended, str) and extended.startswith("."):
            path = posixpath.normpath(posixpath.join(here, extended.removesuffix(".json") + ".json"))


@lru_cache(maxsize=16)
def _parse(text: str) -> dict[str, Any]:
    """JSON that may have comments and trailing commas."""
    if len(text) > _LARGEST_CONFIG:
        return {}
    text = re.sub(rf"{_STRING}|//.*|/\*[\s\S]*?(?:\*/|\Z)", r"\1", text)
    try:
        found = json.loads(re.sub(rf"{_STRING}|,(?=\s*[}}\]])", r"\1", text))
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}
