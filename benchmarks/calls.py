"""Calls from Python and from templates, beside implicit, SQLite and Jinja."""

import random
import shutil
import sqlite3
from collections.abc import Iterator
from itertools import count, cycle

from flask import Flask
from implicit.nearest_neighbours import BM25Recommender

from benchmarks.shops import Sample
from benchmarks.timing import Row, per_call
from shopplug import Line, Rule, Shop
from shopplug.flask import ShopPlug
from shopplug.hooks import Hooks

_CALLS = 3_000
_PLAIN_LIST = """{% for card in cards %}<a href="{{ card.product.url }}">
<img src="{{ card.product.image }}">{{ card.product.name }} {{ card.product.price }}
{{ card.reason }}</a>{% endfor %}"""


def rows(sample: Sample) -> Iterator[Row]:
    path = sample.scratch / f"calls-{sample.db.name}"
    Shop(sample.db).backup(path)
    shutil.copy(f"{sample.db}.model", f"{path}.model")
    shop, ids = Shop(path), sample.ids[:_CALLS]
    shop.add_rule(Rule("exclude", ids[0]))
    shop.add_rule(Rule("pin", ids[1], on_product=ids[2]))
    chance = random.Random(0)
    fives = [chance.sample(sample.ids, 5) for _ in range(_CALLS)]
    if sample.events:
        yield from _recommend(sample, shop, ids, fives)
    yield from _hooks(sample, shop, ids, fives)
    yield from _tags(shop, ids, fives)


def _recommend(sample: Sample, shop: Shop, ids: list, fives: list) -> Iterator[Row]:
    peer = BM25Recommender(K=20)
    peer.fit(sample.matrix, show_progress=False)
    items = cycle(range(sample.matrix.shape[1]))

    def row(what, call, inputs):
        ours, theirs = per_call(
            call, inputs, lambda: peer.similar_items(next(items), 9)
        )
        return Row(what, ours, "implicit BM25 similar_items", theirs, "µs")

    shop.recommend()
    yield row("recommend, first time", shop.recommend, ids)
    yield row("recommend, seen before", shop.recommend, ids[-1000:] * 10)
    yield row("recommend_for_basket, 5 products", shop.recommend_for_basket, fives)
    yield row(
        "recommend, viewed 4", lambda f: shop.recommend(f[0], viewed=f[1:]), fives
    )
    for kind in ("similar", "bestsellers"):
        yield row(
            f"recommend, {kind}", lambda i, k=kind: shop.recommend(i, kind=k), ids
        )
    yield row(
        "recommend, associations+text",
        lambda one: shop.recommend(one, method="associations+text"),
        ids[:500],
    )
    boost = shop.add_rule(Rule("boost", max_price=2))
    yield row("recommend, first time, with a boost", shop.recommend, ids)
    shop.remove_rule(boost.id)


def _hooks(sample: Sample, shop: Shop, ids: list, fives: list) -> Iterator[Row]:
    floor = sqlite3.connect(sample.scratch / f"floor-{sample.db.name}")
    floor.executescript(
        "pragma journal_mode = wal; create table log (visitor, product)"
    )
    hooks, numbers = Hooks(shop), count()

    def insert():
        with floor:
            floor.execute("insert into log values ('visitor', 'product')")

    def order(five):
        hooks.on_order(f"v{next(numbers)}", next(numbers), [Line(one) for one in five])

    def visitor():
        return f"v{next(numbers) // 4}"

    for what, call, inputs, durable in (
        ("on_product_page", lambda i: hooks.on_product_page(visitor(), i), ids, False),
        ("on_basket_add", lambda i: hooks.on_basket_add(visitor(), i), ids, False),
        ("on_order", order, fives[:500], True),
    ):
        floor.execute(f"pragma synchronous = {'full' if durable else 'normal'}")
        ours, theirs = per_call(call, inputs, insert)
        yield Row(what, ours, "a bare SQLite insert", theirs, "µs")
    floor.close()


def _tags(shop: Shop, ids: list, fives: list) -> Iterator[Row]:
    app = Flask(__name__)
    ShopPlug(app, shop)
    plain, cards = app.jinja_env.from_string(_PLAIN_LIST), shop.recommend(ids[0])

    def page(template, **given):
        with app.test_request_context():
            return template.render(given)

    for what, tag, inputs in (
        ("panel tag, first time", "shopplug_panel", ids[:1000]),
        ("panel tag, seen before", "shopplug_panel", ids[:1000]),
        ("basket tag, 5 products", "shopplug_basket_panel", fives[:1000]),
    ):
        template = app.jinja_env.from_string(f"{{{{ {tag}(given) }}}}")
        ours, theirs = per_call(
            lambda given, t=template: page(t, given=given),
            inputs,
            lambda: page(plain, cards=cards),
        )
        yield Row(what, ours, "a Jinja loop over 8 ready cards", theirs, "µs")
