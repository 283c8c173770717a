"""Writes that cannot wait for the lock: kept as files, and taken in later."""

import logging
import os
import secrets
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import orjson
from sqlite_utils import Database

from shopplug.errors import StoreError
from shopplug.store import notes
from shopplug.store.connection import Connections, in_batches
from shopplug.store.files import publish

log = logging.getLogger("shopplug")

#: A function of this package that takes a connection and JSON values by name.
#: Spool files name it, so its name and arguments are part of the stored format.
Write = Callable[..., Any]


class Spool:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self.folder = Path(f"{connections.path}.spool")

    def put(self, write: Write, arguments: dict[str, Any], *, durable: bool) -> None:
        name = f"{write.__module__.rpartition('.')[2]}.{write.__name__}"
        path = self.folder / f"{time.time_ns()}-{secrets.token_hex(6)}.{name}.json"
        try:
            self.folder.mkdir(exist_ok=True)
            with publish(path, durable=durable) as draft:
                draft.write_bytes(orjson.dumps(arguments))
        except OSError as error:
            raise StoreError(
                f"Cannot write to {self._connections.path} or its spool: "
                f"{error.strerror}. Check the folder's rights and free space."
            ) from error

    def waiting(self, ending: str = ".json") -> list[str]:
        """File names, oldest first. Those ending in `.failed` could not be read."""
        try:
            return sorted(n for n in os.listdir(self.folder) if n.endswith(ending))
        except FileNotFoundError:
            return []

    def drain(self) -> int:
        """Take in everything waiting. Raises StoreError if that cannot be done."""
        try:
            names = self.waiting()
            for batch in in_batches(names, 100):
                with self._connections.write(durable=True) as db:
                    for name in batch:
                        self._take(db, self.folder / name)
                for name in batch:
                    (self.folder / name).unlink(missing_ok=True)
                time.sleep(0.01)
        except OSError as error:
            raise StoreError(f"Cannot read {self.folder}: {error.strerror}.") from error
        return len(names)

    def _take(self, db: Database, path: Path) -> None:
        try:
            with db.atomic():
                # The receipt covers a kill between the commit and the unlink.
                if notes.first_time(db, f"spool:{path.name}", time.time()):
                    _, module, name, _ = path.name.split(".")
                    write = getattr(import_module(f"shopplug.store.{module}"), name)
                    write(db, **orjson.loads(path.read_bytes()))
        except (ValueError, TypeError, AttributeError, ImportError):
            log.exception("Set aside %s, which cannot be understood.", path)
            path.rename(path.with_suffix(".failed"))
