"""`pinlore export`."""

import json
from typing import Annotated

import typer

from pinlore_memory import agents_block, exchange
from pinlore_memory.model import STATUSES, Scope
from pinlore_server.cli import terminal
from pinlore_server.cli.common import Json, chosen, open_store, shown_path


def export(
    format: Annotated[
        str, typer.Option(help="`jsonl` prints what `add --jsonl` reads; `agents-md` updates AGENTS.md.")
    ] = "jsonl",
    status: Annotated[str, typer.Option(help="Only memories with this status.")] = "all",
    as_json: Json = False,
) -> None:
    """Write memories out. Private ones and the org's are left out."""
    format = chosen("--format", format, ("jsonl", "agents-md"))
    status = chosen("--status", status, (*STATUSES, "all"))
    store = open_store()
    if format == "agents-md":
        written = agents_block.export(store)
        if as_json:
            terminal.print_json(written._asdict())
        else:
            state = "now lists" if written.changed else "already lists"
            more = f"; {written.left_out} more did not fit" if written.left_out else ""
            file = shown_path(store.project, written.file)
            terminal.say(f"{file} {state} {terminal.count(written.listed, 'rule')}{more}.")
        return
    scope = Scope(statuses=STATUSES if status == "all" else (status,), every_branch=True)
    lines = [exchange.export(m) for m in store.memories(scope, org=False) if m.sensitivity != "private"]
    if as_json:
        terminal.print_json(lines)
    else:
        for line in lines:
            print(json.dumps(line))
