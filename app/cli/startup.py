"""A shorter start-up, nearly all of which is the import of libraries."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def suspend_garbage_collection() -> Iterator[None]:
    """Disable collection in the block, then freeze its objects. For imports, whose objects are never freed."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
