"""A project in three lines: its purpose, its stack, and how to build and test it.

It is read from the project's own manifests, and nothing is run.
"""

import json
import re
import tomllib
from typing import Any

from pinlore_indexing.workspace import Workspace

_LARGEST_FILE = 512 * 1024
_LONGEST_PURPOSE = 200
_MOST_LIBRARIES = 5
_TASKS = ("build", "test", "lint", "check", "typecheck")
_READMES = ("README.md", "readme.md", "Readme.md", "README.rst", "README.txt", "README")
# A marker file, the stack that it shows, and the usual commands.
_MARKERS = (
    ("Cargo.toml", "Rust", ("cargo build", "cargo test")),
    ("go.mod", "Go", ("go build ./...", "go test ./...")),
    ("pom.xml", "Maven", ("mvn package", "mvn test")),
    ("gradlew", "Gradle", ("./gradlew build", "./gradlew test")),
    ("CMakeLists.txt", "CMake", ()),
    ("Gemfile", "Ruby", ()),
    ("composer.json", "PHP", ()),
)


def describe(root: str, names: set[str]) -> str:
    """`names` are those of the files in the root. Empty if nothing can be told."""
    files = _Files(root, names)
    python = _table(files.toml("pyproject.toml"), "project") or _table(
        files.toml("pyproject.toml"), "tool", "poetry"
    )
    package = files.json("package.json")
    described = (python, package, _table(files.toml("Cargo.toml"), "package"), files.json("composer.json"))
    purposes = [each["description"] for each in described if isinstance(each.get("description"), str)]
    purpose = next(filter(None, purposes), "") or _opening_sentence(files)
    found = [_python(files, python), _node(files, package)]
    found += [(stack, list(commands)) for name, stack, commands in _MARKERS if name in names]
    commands = _tasks(files) or [command for _, commands in found for command in commands]
    lines = {
        "Purpose": _shortened(" ".join(purpose.split())),
        "Stack": "; ".join(stack for stack, _ in found if stack),
        "Commands": ", ".join(f"`{command}`" for command in commands[:6]),
    }
    return "\n".join(f"{title}: {value}" for title, value in lines.items() if value)


class _Files:
    def __init__(self, root: str, names: set[str]) -> None:
        self.names = names
        self._workspace = Workspace(root)

    def text(self, name: str) -> str:
        usable = name in self.names and not self._workspace.is_excluded(name)
        return ((usable and self._workspace.read(name)) or "")[:_LARGEST_FILE].replace("\r\n", "\n")

    def toml(self, name: str) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text(name))
        except (ValueError, RecursionError):
            return {}

    def json(self, name: str) -> dict[str, Any]:
        try:
            return _table(json.loads(self.text(name)))
        except (ValueError, RecursionError):
            return {}


def _python(files: _Files, project: dict[str, Any]) -> tuple[str, list[str]]:
    if files.names.isdisjoint(("pyproject.toml", "setup.py", "requirements.txt")):
        return "", []
    wanted = project.get("dependencies") or files.text("requirements.txt").splitlines()
    listed = wanted if isinstance(wanted, list | dict) else []
    libraries = [match[0] for each in listed if (match := re.match(r"\w[\w.-]*", str(each)))]
    runner = "uv run " if "uv.lock" in files.names else "poetry run " if "poetry.lock" in files.names else ""
    configured = files.text("pyproject.toml") + files.text("requirements.txt") + files.text("setup.cfg")
    commands = []
    if "pytest" in configured or not files.names.isdisjoint(("pytest.ini", "conftest.py")):
        commands.append(f"{runner}pytest")
    elif "manage.py" in files.names:
        commands.append(f"{runner}python manage.py test")
    commands += ["tox"] * ("tox.ini" in files.names)
    return _with_libraries("Python", [name for name in libraries if name != "python"]), commands


def _node(files: _Files, package: dict[str, Any]) -> tuple[str, list[str]]:
    if "package.json" not in files.names:
        return "", []
    locks = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
    declared = str(package.get("packageManager")).partition("@")[0]
    locked = next((tool for lock, tool in locks.items() if lock in files.names), "npm")
    manager = declared if declared in locks.values() else locked
    language = "TypeScript" if "tsconfig.json" in files.names else "JavaScript"
    commands = [f"{manager} run {task}" for task in _TASKS if task in _table(package, "scripts")]
    return _with_libraries(language, list(_table(package, "dependencies"))), commands


def _tasks(files: _Files) -> list[str]:
    """The project's own task runner knows better than a language's defaults."""
    for name, tool in (("Makefile", "make"), ("justfile", "just"), ("Justfile", "just")):
        targets = set(re.findall(r"^([\w-]+) ?:(?!=)", files.text(name), re.MULTILINE))
        if not targets.isdisjoint(("build", "test")):
            return [f"{tool} {task}" for task in _TASKS if task in targets]
    return []


def _opening_sentence(files: _Files) -> str:
    text = next(filter(None, map(files.text, _READMES)), "")[:8000]
    for paragraph in re.split(r"\n\s*\n", re.sub(r"(?m)^#.*$", "", text)):
        words = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", paragraph).replace("**", "").split()
        is_prose = len(words) >= 4 and words[0][0].isalnum() and not words[-1].startswith(("==", "--"))
        if is_prose:
            return re.split(r"(?<=[a-z)]\.) (?=[A-Z])", " ".join(words))[0]
    return ""


def _with_libraries(language: str, names: list[str]) -> str:
    shown = ", ".join(name[:40] for name in names[:_MOST_LIBRARIES]) + ", …" * (len(names) > _MOST_LIBRARIES)
    return f"{language} ({shown})" if shown else language


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_PURPOSE else text[:_LONGEST_PURPOSE].rpartition(" ")[0] + "…"


def _table(value: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
