"""Python's search for cycles, which repeats while a large catalogue is read."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collecting_once() -> Iterator[None]:
    """Search at the end, and only among what was made meanwhile."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
            gc.collect(1)
