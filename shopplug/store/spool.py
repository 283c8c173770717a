"""Writes that cannot wait for the lock: kept as files, and taken in later.

Traffic (views, panels shown, clicks) is most of it and may land in any order, so it
has a folder of its own. The rest is taken in first, in the order it was written.
"""

import logging
import os
import secrets
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import orjson
from sqlite_utils import Database

from shopplug.errors import StoreError
from shopplug.store import notes
from shopplug.store.connection import TURN, Connections, is_the_files_fault
from shopplug.store.files import flush_folder, publish, sweep_drafts

log = logging.getLogger("shopplug")

#: A function of this package that takes a connection and JSON values by name.
#: Spool files name it, so its name and arguments are part of the stored format.
Write = Callable[..., Any]
Arguments = dict[str, Any]

_TRAFFIC = {
    "activity.beacon",
    "events.record",
    "notes.count_failure",
    "panels.record_click",
    "panels.record_impression",
}


class Spool:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self.folder = Path(f"{connections.path}.spool")
        self._traffic = self.folder / "traffic"

    def put(self, write: Write, arguments: Arguments, *, durable: bool) -> None:
        kind = _kind(write)
        marks = _mark(arguments.get("visitor")) + _mark(arguments.get("basket_id"))
        name = f"{time.time_ns()}-{secrets.token_hex(6)}{marks}.{kind}.json"
        path = (self._traffic if kind in _TRAFFIC else self.folder) / name
        try:
            # A drain removes the folder once it is empty, so it may go at any moment.
            for _ in range(3):
                with suppress(FileNotFoundError):
                    return self._save(path, orjson.dumps(arguments), durable)
            return self._save(path, orjson.dumps(arguments), durable)
        except OSError as error:
            raise StoreError(
                f"Cannot write to {self._connections.path} or its spool: "
                f"{error.strerror}. Check the folder's rights and free space."
            ) from error

    def _save(self, path: Path, content: bytes, durable: bool) -> None:
        for folder in dict.fromkeys([self.folder, path.parent]):
            with suppress(FileExistsError):
                folder.mkdir()
                flush_folder(folder.parent)
        with publish(path, durable=durable) as draft:
            draft.write_bytes(content)

    def waiting(self, ending: str = ".json") -> list[str]:
        """File names, oldest first, traffic apart. `.failed` ones could not be read."""
        return _names(self.folder, ending)

    def waiting_for(
        self, visitor: str | None, basket_id: str | None
    ) -> Iterator[tuple[str, Arguments]]:
        """The kind and arguments of a visitor's or a basket's writes, oldest first."""
        own, baskets = _mark(visitor) or "/", _mark(basket_id) or "/"
        for name in self.waiting():
            if own in name or baskets in name:
                try:
                    found = orjson.loads((self.folder / name).read_bytes())
                except (OSError, ValueError):
                    continue
                if (visitor and found.get("visitor") == visitor) or (
                    basket_id and found.get("basket_id") == basket_id
                ):
                    yield name.split(".", 1)[1].removesuffix(".json"), found

    def is_empty(self) -> bool:
        return not (_has_writes(self.folder) or _has_writes(self._traffic))

    def is_ahead_of(self, write: Write) -> bool:
        """Whether this write would overtake one that has to land first."""
        return _kind(write) not in _TRAFFIC and _has_writes(self.folder)

    def drain(self) -> int:
        """Take in everything waiting. Raises StoreError if that cannot be done."""
        return sum(self.turns())

    def turns(self, **options: float) -> Iterator[int]:
        """Drain in short transactions, giving how many writes each has taken in."""
        try:
            for folder in (self.folder, self._traffic):
                names = _names(folder, ".json")[::-1]
                while names:
                    yield self._turn(folder, names, **options)
                    time.sleep(TURN if names else 0)
        except OSError as error:
            raise StoreError(f"Cannot read {self.folder}: {error.strerror}.") from error
        # A folder that has been large stays slow to list.
        for folder in (self._traffic, self.folder):
            with suppress(OSError):
                sweep_drafts(folder)
                folder.rmdir()

    def _turn(self, folder: Path, names: list[str], **options: float) -> int:
        taken = list[Path]()
        with self._connections.write(durable=True, **options) as db:
            ends = time.monotonic() + TURN
            while names and not (taken and time.monotonic() > ends):
                taken.append(folder / names.pop())
                self._take(db, taken[-1])
        for path in taken:
            path.unlink(missing_ok=True)
        return len(taken)

    def _take(self, db: Database, path: Path) -> None:
        try:
            content = path.read_bytes()
        except FileNotFoundError:
            return
        try:
            with db.atomic():
                # The receipt covers a kill between the commit and the unlink.
                if notes.first_time(db, f"spool:{path.name}", time.time()):
                    _, module, name, _ = path.name.split(".")
                    write = getattr(import_module(f"shopplug.store.{module}"), name)
                    write(db, **orjson.loads(content))
        # One bad file must not hold up all that waits behind it.
        except Exception as error:
            if is_the_files_fault(error) or not db.conn.in_transaction:
                raise
            log.error("Set aside %s, which cannot be understood: %r", path, error)
            path.rename(self.folder / f"{path.stem}.failed")


def _kind(write: Write) -> str:
    return f"{write.__module__.rpartition('.')[2]}.{write.__name__}"


def _mark(some_id: str | None) -> str:
    """Part of a file's name, by which a hook finds its visitor's few among many."""
    return f"-x{zlib.crc32(some_id.encode()) % 2**16:04x}" if some_id else ""


def _names(folder: Path, ending: str) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if name.endswith(ending))
    except FileNotFoundError:
        return []


def _has_writes(folder: Path) -> bool:
    try:
        with os.scandir(folder) as found:
            return any(entry.name.endswith(".json") for entry in found)
    except OSError:
        return False
