"""The `pinlore` command. It picks a door before importing anything that the others need."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if len(arguments) >= 2 and arguments[0] == "hook" and not arguments[1].startswith("-"):
        from pinlore_server.hooks.entry import run

        run(arguments[1:])
    else:
        from pinlore_server.cli.app import run as run_command

        run_command(arguments)
