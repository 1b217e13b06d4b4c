"""The table of commands, and the one place where an error becomes a message and an exit status."""

import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from pinlore_indexing.errors import PinloreError, Refusal
from pinlore_server import __version__
from pinlore_server.cli import terminal

# Each command is `module:function` in this package. Only the one that was asked for is imported.
COMMANDS = {
    "Start": {
        "init": "init:init",
        "demo": "demo:demo",
        "doctor": "doctor:doctor",
        "reindex": "reindex:reindex",
    },
    "Record": {"add": "add:add", "import": "importing:import_", "export": "export:export"},
    "Read": {
        "list": "listing:list_",
        "show": "show:show",
        "recall": "recall:recall",
        "context": "context:context",
    },
    "Govern": {
        "review": "review:review",
        "confirm": "govern:confirm",
        "edit": "edit:edit",
        "relink": "relink:relink",
        "archive": "govern:archive",
        "restore": "govern:restore",
        "forget": "govern:forget",
        "conflicts": "conflicts:conflicts",
        "dream": "dream:dream",
        "handoff": "handoff:handoff",
    },
    "Guard": {
        "check": "check:check",
        "install": "install:install",
        "uninstall": "install:uninstall",
        "explain": "explain:explain",
        "allow": "allow:allow",
    },
    "Sandbox": {
        "run": "sandbox:run",
        "diff": "sandbox:diff",
        "apply": "sandbox:apply",
        "discard": "sandbox:discard",
        "undo": "sandbox:undo",
    },
    "Teams": {"org": "org:commands", "stats": "stats:stats", "log": "log:log", "eval": "evaluate:evaluate"},
    "Serve": {"lsp": "serve:lsp", "mcp": "serve:mcp", "hook": "serve:hook"},
}
# Everything after the first word of these commands' arguments belongs to another program.
_WRAPPERS = ("run", "explain")


def run(arguments: list[str]) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        build(arguments[0] if arguments else "")(args=arguments, prog_name="pinlore")
    except PinloreError as error:
        terminal.fail(str(error))
        sys.exit(1 if isinstance(error, Refusal) else 2)
    except OSError as error:
        terminal.fail(f"{error}. Check the path, its permissions and the free space.")
        sys.exit(2)
    except Exception as error:
        if os.environ.get("PINLORE_DEBUG"):
            raise
        terminal.fail(
            f"Pinlore itself failed: {error!r}. Run it again with PINLORE_DEBUG=1, and report the trace."
        )
        sys.exit(2)


def build(wanted: str = "") -> typer.Typer:
    """The application with one command, or with all of them if `wanted` is none of them."""
    known = any(wanted in commands for commands in COMMANDS.values())
    app = typer.Typer(
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    app.callback()(_top)
    for panel, commands in COMMANDS.items():
        for name, place in commands.items():
            if name == wanted or not known:
                module, _, attribute = place.partition(":")
                command = getattr(import_module(f"pinlore_server.cli.{module}"), attribute)
                if isinstance(command, typer.Typer):
                    app.add_typer(command, name=name, rich_help_panel=panel)
                else:
                    settings = {"allow_interspersed_args": name not in _WRAPPERS}
                    app.command(name, rich_help_panel=panel, context_settings=settings)(command)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        terminal.say(f"pinlore {__version__}")
        raise typer.Exit


def _top(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Pin constraints, decisions and pitfalls to your code, and keep people and assistants to them.

    New here? Try `pinlore demo`, then `pinlore init` in a project.
    """
