"""`pinlore reindex`."""

from pinlore_indexing.symbol_index import SymbolIndex
from pinlore_memory import anchors
from pinlore_memory.conflicts.finding import find_conflicts
from pinlore_memory.recall.indexing import update_vectors
from pinlore_server.cli import terminal
from pinlore_server.cli.common import Json, open_store


def reindex(as_json: Json = False) -> None:
    """Bring every index up to date, fetching the model if need be. No record is touched."""
    store = open_store()
    index = SymbolIndex(store.project.root, store.project.cache_file("symbols.db"))
    with terminal.progress("Indexing symbols") as progress:
        index.refresh(progress)
    memories = store.memories(org=False)
    placements = anchors.resolve(store, memories).values()
    with terminal.progress("Embedding memories") as progress:
        notices = update_vectors(store, progress)
    for notice in notices:
        terminal.warn(notice)
    counts = {
        "files": len(index.files()),
        "memories": len(memories),
        "to_review": sum(placement.needs_review for placement in placements),
        "conflicts": len(find_conflicts(store)),
    }
    if as_json:
        terminal.print_json(counts)
        return
    terminal.say(
        f"Indexed {terminal.count(counts['files'], 'file')} and {terminal.count(len(memories), 'memory')}."
    )
    if waiting := counts["to_review"] + counts["conflicts"]:
        terminal.tell(f"{terminal.count(waiting, 'thing')} to look at in `pinlore review`.")
