"""Models and shop files that are missing, damaged or not ours."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from faults.workers import command, query
from shops import ids, sell, stock

from shopplug import Shop
from shopplug.errors import StoreError
from shopplug.hooks import Hooks
from shopplug.jobs import tick

PAGE = 16_384


def overwritten(start, length):
    def damage(data):
        at = start(data)
        return data[:at] + random.Random(at).randbytes(length) + data[at + length :]

    return damage


DAMAGE = {
    "empty": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "garbage": lambda data: random.Random(1).randbytes(len(data)),
    "a page of neighbours lost": overwritten(lambda data: 2 * PAGE, PAGE),
    "neighbours' figures scrambled": overwritten(lambda data: 3 * PAGE - 300, 200),
    "the last page lost": overwritten(lambda data: len(data) - PAGE - 4, PAGE),
}


def all_panels_are_full(shop):
    for product in [product.id for product in shop.products()]:
        assert len(set(ids(shop.recommend(product))) - {product}) == 8
    assert "strainer" in ids(shop.recommend_for_basket(["pot-iron"], 14))
    assert str(Hooks(shop).on_product_page(None, "mug")).count("<li ") == 8


@pytest.mark.parametrize("fault", ["missing", "another shop's", *DAMAGE])
def test_panels_stay_full_without_a_sound_model_and_tick_makes_another(
    kitchen, clock, tmp_path, fault
):
    tick(kitchen)
    model = kitchen.model_path
    if fault == "missing":
        model.unlink()
    elif fault in DAMAGE:
        model.write_bytes(DAMAGE[fault](model.read_bytes()))
    else:
        other = Shop(tmp_path / "other.db", clock=clock)
        stock(other, *(product.id for product in kitchen.products()))
        sell(other, *["mug towel"] * 9)
        other.train()
        shutil.copy(other.model_path, model)
        assert ids(kitchen.recommend_for_basket(["mug"]))[0] != "towel"
    all_panels_are_full(kitchen)
    assert command(kitchen.path, "recommend", "mug")[0] == 0
    command(kitchen.path, "doctor")
    # Cron's tick is a new process, which has met no fault itself.
    assert "train" in tick(Shop(kitchen.path, clock=clock)).done
    assert kitchen.ranker.model_status() is None
    assert ids(kitchen.recommend_for_basket(["mug"]))[0] == "tea"
    assert "train" not in tick(Shop(kitchen.path, clock=clock)).done


def run(path, script):
    with closing(sqlite3.connect(path)) as conn:
        conn.executescript(script)


def newer(path):
    run(
        path,
        """insert into _sqlite_migrations (migration_set, name, applied_at)
        values ('shopplug', '999_later', '2040-01-01')""",
    )


def foreign(path):
    path.unlink()
    run(path, "create table orders (id); insert into orders values (1)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (newer, "newer shopplug. Upgrade"),
        (foreign, "another program"),
        (lambda path: path.write_text("id,name\nmug,Mug\n" * 99), "Check the path"),
        (lambda path: path.write_bytes(path.read_bytes()[:9_000]), "Restore a backup"),
    ],
    ids=["newer", "another program's", "not SQLite", "truncated"],
)
def test_a_file_that_is_not_ours_to_use_is_refused_and_left_alone(
    path, files, spoil, message
):
    sound = path.read_bytes()
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=message):
        Shop(path)
    for words in [
        ("import", files[0]),
        ("recommend", "mug"),
        ("backup", path.with_name("copy.db")),
        *([name] for name in ("train", "tick", "doctor", "remind", "serve", "report")),
    ]:
        code, output = command(path, *words)
        assert code == 1
        assert message in output
    assert path.read_bytes() == before
    assert not path.with_name("copy.db").exists()
    path.write_bytes(sound)
    assert len(Shop(path).recommend("mug")) == 8


@pytest.mark.parametrize("table", ["products", "orders", "events", "notes", "shop"])
def test_damage_deep_in_the_shops_file_is_named_and_no_order_is_lost(path, table):
    ((page,),) = query(path, f"select rootpage from sqlite_master where name='{table}'")
    sound = path.read_bytes()
    path.write_bytes(overwritten(lambda _: (page - 1) * 4096, 4096)(sound))
    code, output = command(path, "doctor")
    assert code == 1
    assert "Restore a backup" in output
    for words in [("train",), ("report",), ("recommend", "mug"), ("tick",)]:
        command(path, *words)
    shop = Shop(path)
    str(Hooks(shop).on_product_page("ann", "mug"))
    assert Hooks(shop).on_order("ann", "1", ["mug"])
    kept = shop.store.spool.ordered.waiting(".OrdersSaved.json")
    assert kept or query(path, "select id from orders where live") == [("1",)]


def test_a_shop_restored_from_a_dump_still_reads_beside_a_writer(path, tmp_path):
    with closing(sqlite3.connect(path)) as conn:
        run(tmp_path / "restored.db", "\n".join(conn.iterdump()))
    shop = Shop(tmp_path / "restored.db")
    with closing(sqlite3.connect(shop.path)) as other:
        other.execute("begin exclusive")
        assert len(shop.recommend("mug")) == 8
