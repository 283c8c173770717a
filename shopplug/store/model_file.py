"""The model's own SQLite file: written aside, moved in whole, never changed."""

import io
import sqlite3
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from shopplug.errors import StoreError
from shopplug.model import FORMAT, Facts, Floats
from shopplug.store import files

Matrices = Mapping[str, Iterable[tuple[Any, memoryview]]]

#: Tables of float32 matrices, by key.
_MATRICES = {"neighbours": int, "lsh": int, "associations": int, "terms": str}
_ARRAYS = [f.name for f in fields(Facts) if f.name not in ("tables", "trait_names")]


def write(
    path: Path,
    about: Mapping[str, Any],
    facts: Facts,
    arrays: Mapping[str, Any],
    matrices: Matrices,
) -> None:
    about = {
        **about,
        "format": FORMAT,
        "tables": facts.tables,
        "trait_names": facts.trait_names,
    }
    packed = io.BytesIO()
    np.savez(packed, **{name: getattr(facts, name) for name in _ARRAYS}, **arrays)
    try:
        files.sweep_drafts(path.parent, f"{path.name}.")
        with files.publish(path, like=path.with_suffix("")) as draft:
            _fill(draft, about, packed.getvalue(), matrices)
            files.seal(draft)
    except (OSError, sqlite3.Error) as error:
        raise StoreError(
            f"Cannot write the model {path}: {error}. "
            "Check the folder's rights and free space."
        ) from error


def _fill(
    path: Path, about: Mapping[str, Any], arrays: bytes, matrices: Matrices
) -> None:
    from sqlite_utils import Database

    with closing(sqlite3.connect(path)) as conn:
        conn.execute("pragma page_size = 16384")
        conn.execute("pragma journal_mode = off")
        conn.execute("pragma synchronous = off")
        db = Database(conn, execute_plugins=False)
        db.table("model").insert({"about": orjson.dumps(about), "arrays": arrays})
        for name, key in _MATRICES.items():
            db.table(name).create({"key": key, "value": bytes}, pk="key")
            with conn:
                sql = f"insert into {name} values (?, ?)"
                conn.executemany(sql, matrices.get(name, ()))


class ModelFile:
    """An open model. Read it inside `Store.read`, which keeps forks out meanwhile."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        try:
            self._conn = sqlite3.connect(
                f"{path.as_uri()}?immutable=1", uri=True, check_same_thread=False
            )
            about, packed = self._conn.execute("select * from model").fetchone()
            self.about: dict[str, Any] = orjson.loads(about)
            if self.about["format"] != FORMAT:
                raise ValueError("it was made by another version of shopplug")
            self.arrays: dict[str, Any] = dict(np.load(io.BytesIO(packed)))
            own = {name: self.arrays.pop(name) for name in _ARRAYS}
            self.facts = Facts(
                tables=self.about["tables"],
                trait_names=self.about["trait_names"],
                **own,
            )
        # A damaged file can fail in SQLite, JSON, zip or numpy, each in its own way.
        except Exception as error:
            raise StoreError(f"The model cannot be read: {error}.") from error

    def __del__(self) -> None:
        if hasattr(self, "_conn"):
            self._conn.close()

    def read(self, table: str, keys: Sequence[Any], width: int) -> list[Floats]:
        """A matrix for each key; an empty one where there is none."""
        sql, run = f"select value from {table} where key = ?", self._conn.execute
        with self._lock:
            found = [run(sql, (key,)).fetchone() for key in keys]
        return [
            np.frombuffer(row[0] if row else b"", np.float32).reshape(-1, width)
            for row in found
        ]

    def neighbours(self, numbers: Sequence[int]) -> list[Floats]:
        return self.read("neighbours", numbers, self.facts.width)
