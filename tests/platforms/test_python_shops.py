"""`flask shopplug`, SQLAlchemy models and the helpers for a shop's own tests."""

import os
from datetime import datetime
from types import SimpleNamespace

import pytest
from flask import Flask, url_for
from flask_sqlalchemy import SQLAlchemy
from sqlalchemy import create_engine, update
from sqlalchemy.orm import sessionmaker
from stores import on_sale, rows

from shopplug import Line, Order, Product
from shopplug.flask import ShopPlug
from shopplug.hooks import Hooks
from shopplug.hooks.sqlalchemy import Mirror
from shopplug.testing import due_reminders, temporary_shop


@pytest.fixture
def host(tmp_path):
    app = Flask(__name__)
    app.config["SQLALCHEMY_DATABASE_URI"] = f"sqlite:///{tmp_path}/host.db"
    app.add_url_rule("/item/<id>", "item")
    db, sent = SQLAlchemy(app), []

    class Item(db.Model):
        id = db.Column(db.Integer, primary_key=True)
        name = db.Column(db.String)
        sizes = db.relationship("Size", cascade="all, delete")

    class Size(db.Model):
        sku = db.Column(db.String, primary_key=True)
        item_id = db.Column(db.ForeignKey("item.id"))
        stock = db.Column(db.Integer, default=1)

    class Sale(db.Model):
        id = db.Column(db.Integer, primary_key=True)
        status = db.Column(db.String)
        changed = db.Column(db.DateTime, default=datetime.now, onupdate=datetime.now)

    mirror = Mirror(db.session)

    @mirror.product(Item, {Size: "item_id"})
    def describe(item):
        sizes = [Product(x.sku, price=5, available=x.stock > 0) for x in item.sizes]
        url = url_for("item", id=item.id)
        return Product(item.id, item.name.title(), url=url, variants=sizes)

    @mirror.order(Sale, changed_at=Sale.changed)
    def sold(sale):
        if sale.status != "unpaid":
            undone = sale.status == "cancelled"
            return Order(sale.id, [Line(1)], sale.changed, cancelled=undone)
        return None

    with temporary_shop() as shop:
        plug = ShopPlug(app, shop, catalogue=mirror, send=sent.append)
        with app.test_request_context():
            db.create_all()
            mug, apron = Item(name="mug"), Item(name="apron", sizes=[Size(sku="S")])
            db.session.add_all([mug, apron])
            db.session.commit()
            yield SimpleNamespace(**locals())
            db.engine.dispose()


def flask(host, *args):
    result = host.app.test_cli_runner().invoke(args=["shopplug", *args])
    return result.exit_code, result.output


def test_a_commit_shows_at_once_and_a_rollback_never(host):
    session, shop = host.db.session, host.shop
    assert (shop.product("S").name, shop.product(1).url) == ("Apron", "/item/1")
    host.apron.sizes[0].stock = 0
    session.add(host.Item(name="ghost"))
    session.flush()
    assert on_sale(shop) == {"1", "2"}
    session.rollback()
    assert on_sale(shop) == {"1", "2"}
    host.apron.sizes[0].stock = 0
    session.add(host.Item(name="pot"))
    session.delete(host.mug)
    session.commit()
    assert on_sale(shop) == {"3"}


def test_a_variant_that_moves_changes_both_products(host):
    host.db.session.add(host.Size(sku="L", item_id=2))
    host.db.session.commit()
    host.db.session.get(host.Size, "L").item_id = 1
    host.db.session.commit()
    assert [one.id for one in host.shop.product(2).variants] == ["S"]
    assert host.shop.product("L").id == "1"


def test_a_fault_in_describing_costs_neither_the_commit_nor_other_rows(host):
    host.mug.name, host.apron.name = None, "pinny"
    host.db.session.commit()
    assert [one.name for one in host.shop.products()] == ["Mug", "Pinny"]
    assert on_sale(host.shop) == {"1", "2"}
    assert rows(host.shop, "select kind from failures") == [("SQLAlchemy product",)]


def test_an_order_counts_from_payment_to_cancellation(host):
    host.db.session.add(sale := host.Sale())
    for sale.status, counted in (("unpaid", []), ("paid", [0]), ("cancelled", [1])):
        host.db.session.commit()
        assert [one.cancelled for one in host.shop.orders()] == counted


def test_sync_brings_what_bypassed_the_session(host):
    host.db.session.execute(update(host.Size).values(stock=0))
    host.db.session.execute(host.Sale.__table__.insert().values(status="paid"))
    host.db.session.commit()
    for orders in (1, 0):
        assert f"{orders} new or changed orders" in flask(host, "sync")[1]
    assert on_sale(host.shop) == {"1"}


def test_tick_uses_the_applications_shop_and_mailer(host):
    host.plug.hooks.on_basket("ann", [1])
    host.plug.hooks.on_checkout("ann", "ann@example.com", True)
    host.shop.clock.advance(hours=2)
    assert flask(host, "tick")[0] == 0
    assert [email.to for email in host.sent] == ["ann@example.com"]
    assert "Apron" in flask(host, "recommend", "1")[1]
    assert "doctor" in flask(host, "--help")[1]
    assert flask(host, "nonsense")[0] == 2


def test_a_plain_sessionmaker_needs_no_flask(host, shop):
    engine = create_engine(host.db.engine.url)
    mirror = Mirror(sessions := sessionmaker(engine))
    mirror.product(host.Item)(lambda item: Product(item.id, item.name))
    mirror.follow(Hooks(shop))
    with sessions.begin() as session:
        session.add(host.Item(name="jug"))
    engine.dispose()
    assert [one.name for one in shop.products()] == ["jug"]


def test_a_temporary_shop_ignores_the_environment_and_leaves_nothing(monkeypatch):
    monkeypatch.setenv("SHOPPLUG_CURRENCY", "SEK")
    with temporary_shop([Product("mug", "Mug"), Product("cup", "Cup")]) as shop:
        assert (shop.settings.currency, len(shop.recommend("mug"))) == ("", 1)
        Hooks(shop).on_basket("ann", ["mug"])
        Hooks(shop).on_checkout("ann", "ann@example.com", True)
        assert not due_reminders(shop)
        shop.clock.advance(hours=2)
        assert [len(due_reminders(shop)) for _ in range(2)] == [1, 0]
    assert not shop.path.parent.exists()
    assert os.environ["SHOPPLUG_CURRENCY"] == "SEK"
