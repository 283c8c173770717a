"""Sales, ranges, ratings, currencies and languages: from their source to a card."""

import json
import re
from html import unescape

import pytest
from click.testing import CliRunner
from serving import ids, write_lock

from shopplug import Line, Product, Rule, Shop, ShopPlugError
from shopplug.cli import main
from shopplug.evaluation.report import build_report
from shopplug.flask import create_app
from shopplug.hooks import Hooks
from shopplug.importers import shopify_json, woocommerce_json
from shopplug.records import ProductsSaved
from shopplug.widget import render_panel

DAY = 86400


def words(html):
    """What a shopper reads, with struck-out text in brackets."""
    html = re.sub(r"(?s)<(style|script).*?</\1>", "", str(html))
    html = re.sub(r"<s\b[^>]*>(.*?)</s>", r"[\1]", html)
    return " ".join(unescape(re.sub("<[^>]*>", " ", html)).split())


def imported(shop, tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    shop.import_file(tmp_path / name)
    return render_panel(shop)


def test_a_card_shows_a_sale_a_range_and_stars(shop):
    sizes = [
        Product("s", price="8", regular_price="10", options={"Size": "S"}),
        Product("l", price="12", options={"Size": "L"}),
        Product("xs", price="1", available=False),
    ]
    shop.configure(currency="EUR", add_url="/add/{id}")
    shop.upsert_products(
        [Product("tee", variants=sizes, rating="4.5", rating_count=12)]
    )
    said = words(render_panel(shop, locale="de"))
    assert "★ 4,5 (12)" in said
    assert said.endswith("[10,00 €] Ab 8,00 € + S 8,00 € L 12,00 €")


@pytest.mark.parametrize("holder", ["product", "variant", "parent"])
def test_a_dated_sale_starts_and_ends_by_itself(shop, clock, holder):
    sale = {"price": "8", "regular_price": "10"}
    sale |= {"sale_starts": clock() + DAY, "sale_ends": clock() + 2 * DAY}
    products = {
        "product": Product("tee", **sale),
        "variant": Product("tee", variants=[Product("s", **sale)]),
        "parent": Product("tee", variants=[Product("s"), Product("l")], **sale),
    }
    shop.upsert_products([products[holder]])
    client = create_app(shop).test_client()
    for price, said in [(10, "like 10.00"), (8, "[10.00] 8.00"), (10, "like 10.00")]:
        assert words(client.get("/shopplug/panel").text).endswith(said)
        assert shop.recommend()[0].product.price == shop.product("tee").price == price
        assert shop.sync_products(shop.products()) == 0
        clock.advance(days=1)


def test_a_sale_that_ended_before_its_product_was_first_shown_is_over(shop, clock):
    shop.upsert_products(
        [Product("a", price=8, regular_price=10, sale_ends=clock() + 1)]
    )
    assert shop.recommend("a") == []
    clock.advance(2)
    assert shop.recommend()[0].product.price == 10


def test_a_new_price_is_not_undone_by_an_old_sale(shop, clock):
    shop.upsert_products(
        [Product("a", price=8, regular_price=10, sale_ends=clock() - 1)]
    )
    shop.upsert_products([Product("a", price=12)])
    assert shop.product("a").price == 12


def test_a_card_is_in_the_pages_language_and_currency(shop):
    german = {"de": {"name": "Becher", "url": "/de/becher"}}
    mug = Product("mug", "Mug", price=9, url="/mug", translations=german)
    pot = Product("pot", "Pot", price=30, translations={"de": {"name": "Kanne"}})
    shop.configure(currency="EUR", product_url="/{language}/p/{id}")
    shop.upsert_products(
        [pot, mug.revised(prices={"chf": 11}, regular_prices={"CHF": 13})]
    )
    html = render_panel(shop, locale="de-CH", currency="CHF")
    assert re.search(r"Becher .*\[CHF.13.00\] CHF.11.00", words(html))
    assert "30" not in words(html)
    assert sorted(re.findall('href="(.*?)"', html)) == ["/de/becher", "/de/p/pot"]


@pytest.mark.parametrize(
    "field",
    [{"rating": 7}, {"prices": ["USD"]}, {"sale_ends": "soon"}, {"regular_price": "x"}],
)
def test_a_malformed_offer_is_refused(field):
    with pytest.raises(ShopPlugError):
        Product("mug", **field)


def test_woocommerces_translations_are_one_product(shop, tmp_path):
    def listed(id, lang, name, en, de):
        product = {
            "id": id,
            "name": name,
            "type": "simple",
            "price": "10",
            "sku": f"s{en}",
        }
        links = {"permalink": f"/{lang}/{id}", "translations": {"en": en, "de": de}}
        return product | links | {"lang": lang, "stock_status": "instock"}

    products = [
        listed(21, "de", "Blaue Kanne", 1, 21),
        listed(1, "en", "Blue pot", 1, 21),
        listed(2, "en", "Red pot", 2, 22),
        listed(22, "de", "Rote Kanne", 2, 22),
    ]
    imported(shop, tmp_path, "products.json", json.dumps(products))
    shop.sync_products(shop.products())
    shop.train()
    assert ids(shop.recommend("21")) == ids(shop.recommend("1")) == ["2"]
    german = render_panel(shop, "21", locale="de")
    assert 'href="/de/22"' in german
    assert "Rote Kanne" in german
    assert "pot" not in words(german)


def test_woocommerces_json_gives_the_offer_as_the_shop_shows_it(shop, clock):
    belt = {
        "id": 7,
        "name": "Belt",
        "type": "simple",
        "price": "55",
        "sale_price": "55",
    }
    belt |= {"regular_price": "65", "date_on_sale_to_gmt": "2031-01-01T00:00:00"}
    belt |= {"average_rating": "4.00", "rating_count": 2}
    belt |= {"images": [{"src": "/belt.jpg", "thumbnail": "/belt-300.jpg"}]}
    taxed = {"price": "66.00", "sale_price": "66.00", "regular_price": "78.00"}
    shop.upsert_products([woocommerce_json.product(belt | {"shopplug_prices": taxed})])
    assert 'src="/belt-300.jpg"' in render_panel(shop)
    assert re.search(r"★ 4.0 \(2\).* \[78.00\] 66.00$", words(render_panel(shop)))
    clock.advance(days=400)
    assert words(render_panel(shop)).endswith("like 78.00")


def test_woocommerces_export_gives_links_and_sales(shop, tmp_path):
    text = "ID,Type,Name,Published,Sale price,Regular price\n7,simple,Belt,1,55,65\n"
    shop.configure(shop_url="https://shop.example/wp")
    html = imported(shop, tmp_path, "products.csv", text)
    assert 'href="https://shop.example/wp/?p=7"' in html
    assert words(html).endswith("[65.00] 55.00")
    shop.configure(product_url="/p/{id}")
    assert 'href="https://shop.example/p/7"' in render_panel(shop)


def test_shopifys_export_and_json_give_the_same_offer(shop, tmp_path):
    image = "https://cdn.shopify.com/s/tee.jpg?v=1"
    text = "Handle,Title,Option1 Name,Option1 Value,Variant Price,"
    text += f"Variant Compare At Price,Image Src\ntee,Tee,Size,S,8,10,{image}\n"
    text += "tee,,,L,9,,\n"
    html = imported(shop, tmp_path, "products.csv", text)
    assert words(html).endswith("[10.00] From 8.00")
    assert "tee.jpg?v=1&amp;width=480" in html
    small = {"id": 2, "option1": "S", "price": "8", "compare_at_price": "10"}
    tee = {"id": 1, "handle": "tee", "options": [{"name": "Size"}], "variants": [small]}
    for product in (shop.product("tee"), shopify_json.product(tee)):
        first = product.variants[0]
        assert (first.options, first.regular_price) == ({"Size": "S"}, 10)


def test_a_pinned_variant_is_sold_as_itself(shop):
    sizes = [Product("s", "Tee, S", price=8), Product("l", "Tee, L", price=12)]
    shop.configure(add_url="/add/{id}")
    shop.upsert_products([Product("tee", "Tee", variants=sizes)])
    shop.add_rule(Rule("pin", "l"))
    html = render_panel(shop)
    assert words(html).endswith("Tee, L Our pick 12.00 +")
    assert re.findall('action="(.*?)"', html) == ["/add/l"]


def test_training_says_when_cards_would_link_nowhere(tmp_path):
    shop = Shop(tmp_path / "shop.db")
    shop.upsert_products([Product("mug"), Product("pot")])
    train = ["train", "--db", str(shop.path)]
    assert "PRODUCT_URL" in CliRunner().invoke(main, train).output
    shop.configure(product_url="/p/{id}")
    assert "PRODUCT_URL" not in CliRunner().invoke(main, train).output


def test_an_add_from_a_card_is_credited_without_a_visitor(kitchen, clock):
    render_panel(kitchen, "mug")
    clock.advance(60)
    marked = Line("tea", 2, price=5, options={"_shopplug": "drawer"})
    forged = Line("pot", price=24, options={"_shopplug": "<b>"})
    Hooks(kitchen).on_order(None, 1, [marked, forged])
    item = {
        "sku": "cup",
        "price": "12",
        "properties": [{"name": "_shopplug", "value": "drawer"}],
    }
    Hooks(kitchen).on_order(None, 2, shopify_json.lines({"line_items": [item]}))
    clock.advance(60)
    placements = build_report(kitchen)["panels"]["placements"]
    earned = {one["placement"]: one["attributed_revenue"] for one in placements}
    assert earned == {"product": 0, "drawer": 22}


def test_an_offer_that_waited_in_the_spool_arrives_whole(shop, clock):
    mug = Product("mug", price=8, regular_price=10, sale_ends=clock() + 5, rating=4)
    mug = mug.revised(prices={"USD": 9}, translations={"de": {"name": "Becher"}})
    with write_lock(shop):
        shop.record([ProductsSaved(at=clock(), products=[mug])])
    shop.store.spool.drain()
    assert shop.products() == [mug]
