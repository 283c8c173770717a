"""One process at a time."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from shopplug.errors import StoreError
from shopplug.store import files
from shopplug.store.connection import Connections


@contextmanager
def lease(store: Connections, name: str, *, wait: bool = False) -> Iterator[bool]:
    """True while this caller alone holds the lease; False at once if another does.

    With `wait`, it is True once the other has let go.
    The system frees it when its holder dies, so there is no expiry to wait for.
    """
    from filelock import FileLock, Timeout

    path = Path(f"{store.path}.{name}")
    files.create(path, store.path)
    with ExitStack() as stack:
        try:
            held = bool(stack.enter_context(FileLock(path, blocking=wait)))
        except Timeout:
            held = False
        except OSError as error:
            raise StoreError(
                f"Cannot use {path}: {error.strerror}. "
                "Its folder must be writable and have room."
            ) from error
        yield held
