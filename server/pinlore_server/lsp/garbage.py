"""When memory is given back.

An outline and its symbols refer to each other, so only the cycle collector frees an edit's syntax tree. The
collector cannot see how large a tree is, and by itself would let a hundred pile up.
"""

import gc


def collect() -> None:
    gc.collect()


def set_aside() -> None:
    """Leave what is alive now out of later collections, which then take too little time to delay a hover."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
