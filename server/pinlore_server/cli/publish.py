"""`pinlore org publish`."""

from typing import Annotated

import typer

from pinlore_memory.recall import indexing
from pinlore_server.cli import terminal
from pinlore_server.cli.common import Json, open_store


def publish(
    address: Annotated[str, typer.Argument(metavar="URL", help="Where to, as s3://bucket/prefix.")],
    new_model: Annotated[
        bool, typer.Option("--new-model", help="Replace a table that another model embedded.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Embed this repository's memories, and publish their vectors for subscribers to search in place.

    Run it in the organisation's repository. No text is uploaded. Credentials and the endpoint come from
    the usual `AWS_` variables.
    """
    with terminal.progress("Embedding") as progress:
        published = indexing.publish(open_store(), address, new_model=new_model, progress=progress)
    if as_json:
        terminal.print_json({"url": address, "memories": published.rows, "model": published.model})
    else:
        terminal.say(f"Published {terminal.count(published.rows, 'memory')} to {address}.")
        terminal.tell(f"Subscribers search it after `pinlore org add REPOSITORY --index {address}`.")
