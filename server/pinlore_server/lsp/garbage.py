"""When memory is given back.

An outline and its symbols refer to each other, so only the cycle collector frees an edit's syntax tree. The
collector cannot see how large a tree is, and by itself would let a hundred pile up.
"""

import gc

_MOST_WALKED = 60_000


def collect() -> None:
    gc.collect()
    if len(gc.get_objects()) > _MOST_WALKED:  # A large store has been read, or the model loaded.
        set_aside()


def set_aside() -> None:
    """Leave what is alive now out of later collections, which then take too little time to delay a hover."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
