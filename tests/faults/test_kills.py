"""SIGKILL at seeded points of importing, training, migrating and taking in."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from faults.workers import command, killed_at, query
from shops import ids, ordered, spool

from shopplug import Line, Shop
from shopplug.records import Added, Viewed
from shopplug.store import schema

CONTENTS = [
    "select id, family, withdrawn, placeholder, fields from entries",
    "select id, number, listed, eligible, fields from products",
    "select * from identifiers",
    "select at, visitor, type, product_id, origin from events",
    "select * from orders",
    "select visitor, lines, closed_by from baskets",
    "select name, sql from sqlite_master",
]


def contents(path):
    assert query(path, "pragma integrity_check") == [("ok",)]
    return [sorted(query(path, sql), key=repr) for sql in CONTENTS]


@pytest.fixture
def kills(workers, tmp_path):
    """Gives a copy of the shop on which the command ran, then copies where it died."""

    def kills(path, words, count, last=0):
        def copy(name):
            return shutil.copytree(path.parent, tmp_path / name) / path.name

        whole = copy("whole")
        steps = workers().do(killed_at, None, whole, *words)
        yield whole
        seeded = random.Random(words[0]).sample(range(1, steps), count)
        # Files are moved into place in the last few steps, so all those are tried.
        for step in {*seeded, *range(steps - last, steps)}:
            cut = copy(f"step-{step}")
            with pytest.raises(EOFError):
                workers().do(killed_at, step, cut, *words)
            yield cut

    return kills


def test_a_killed_import_is_completed_by_running_it_again(kills, path, files):
    words = ("import", *files)
    runs = kills(path, words, 10)
    whole, seen = contents(next(runs)), set()
    for cut in runs:
        seen.add(tuple(map(len, contents(cut))))
        assert len(Shop(cut).recommend("mug")) == 8
        assert command(cut, *words)[0] == 0
        assert contents(cut) == whole
    assert len(seen) > 2


def test_a_killed_undo_is_completed_by_running_it_again(kills, path, files):
    assert command(path, "import", *files)[0] == 0
    runs = kills(path, ("import", "--undo"), 6)
    undone = next(runs)
    whole, left = contents(undone), query(undone, "select * from imported_files")
    for cut in runs:
        if query(cut, "select * from imported_files") != left:
            assert command(cut, "import", "--undo")[0] == 0
        assert contents(cut) == whole


def test_a_killed_training_leaves_the_old_model_or_the_new(kills, path):
    runs = kills(path, ["train"], 4, last=10)
    old, seen = path.with_suffix(".db.model").read_bytes(), set()
    next(runs)
    for cut in runs:
        shop = Shop(cut)
        seen.add(shop.model_path.read_bytes() == old)
        assert shop.ranker.model_status() is None
        assert ids(shop.recommend_for_basket(["mug"]))[0] == "tea"
    assert seen == {True, False}
    assert command(cut, "train")[0] == 0


@pytest.mark.parametrize("applied", [0, 1])
def test_a_killed_migration_is_completed_by_the_next_start(kills, tmp_path, applied):
    path = tmp_path / "shop" / "shop.db"
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as conn:
        if applied:
            db = schema.Database(conn)
            schema.migrate(db, stop_before=sorted(schema._SCRIPTS)[applied])
            with conn:
                conn.execute(
                    "insert into orders values (1, 1, 1, 0, ?, ?, ?, ?, '', '[]')",
                    [None] * 4,
                )
    runs = kills(path, ["settings", "LOCALE=de"], 10)
    whole = contents(next(runs))
    assert len(whole[4]) == applied
    for cut in runs:
        Shop(cut)
        assert contents(cut) == whole
        assert query(cut, "select count(*) from shop") == [(1,)]


def test_a_kill_while_the_spool_is_taken_in_loses_and_doubles_nothing(kills, path):
    shop = Shop(path)
    for n in range(6):
        seen = {"at": shop.clock() - 9 + n, "visitor": f"v{n % 2}"}
        spool(shop, Added(line=Line("mug"), **seen))
        spool(shop, Viewed(product_id="mug", **seen))
    spool(shop, ordered("1", **seen))
    runs = kills(path, ["backup", path.parent.parent / "copy.db"], 8, last=14)
    whole = contents(next(runs))
    assert ("v0", '[["mug",3,null,null]]', None) in whole[5]
    for cut in runs:
        Shop(cut).store.spool.drain()
        assert contents(cut) == whole
