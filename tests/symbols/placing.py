from pinlore_memory import anchors


def placement(repo, memory, **options):
    """Of the memory's first anchor, as its record has it now."""
    store = repo.store()
    memory = store.get(memory.id)
    return anchors.resolve(store, [memory], **options)[memory.anchors[0]]


def placed(repo, memory, **options):
    found = placement(repo, memory, **options)
    assert found.changed == (found.staleness != "fresh")
    return found.resolved, found.staleness
