from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shops import ids, stock

from shopplug import Product, Shop, ShopPlugError


def on_sale(shop):
    return {product.id for product in shop.products() if product.available}


def test_variants_fold_into_their_product_in_any_order(tmp_path_factory):
    family = [
        Product("s", parent="shirt", price="12", available=False),
        Product("m", parent="shirt", price="15", aliases=("SKU-M",)),
        Product("l", parent="shirt", price="100"),
        Product("shirt", "Shirt"),
    ]

    @settings(max_examples=12, derandomize=True, deadline=None, database=None)
    @given(st.permutations(family))
    def check(arriving):
        shop = Shop(tmp_path_factory.mktemp("order") / "shop.db")
        for product in arriving:
            shop.upsert_products([product])
        (shirt,) = shop.products()
        assert (shirt.name, shirt.price, shirt.available) == (
            "Shirt",
            Decimal(15),
            True,
        )
        assert shop.product("SKU-M") == shop.product("s") == shirt

    check()


def test_a_product_is_read_as_it_was_saved_in_every_field(shop, clock):
    saved = Product(
        "mug",
        "Mug",
        price="9.50",
        aliases=("MUG",),
        related=("tea",),
        attributes={"Glaze": "matt"},
        regular_price="12",
        sale_ends=clock() + 60,
        prices={"usd": "11"},
        regular_prices={"usd": 14},
        rating="4.5",
        rating_count=3,
        translations={"de": {"name": "Becher"}},
    )
    shop.upsert_products([saved, Product("tea")])
    assert shop.products() == [saved, Product("tea")]
    assert shop.product("mug").prices == {"USD": Decimal(11)}
    assert shop.upsert_products(shop.products()) == 0


def test_a_product_is_sold_out_once_all_its_variants_are(kitchen):
    stock(kitchen, "apron-s", available=False)
    assert "apron" in on_sale(kitchen)
    stock(kitchen, "apron-l", available=False)
    assert "apron" not in on_sale(kitchen)


def test_a_products_own_id_wins_a_clash(shop):
    shop.upsert_products([Product("a", aliases=("b",)), Product("b", "Own")])
    assert shop.product("b").name == "Own"


def test_a_product_that_becomes_a_variant_leaves_the_panels(kitchen):
    kitchen.recommend("tea")
    kitchen.upsert_products([Product("mug-red", parent="mug")])
    assert "mug-red" not in ids(kitchen.recommend("tea", 20))
    assert kitchen.product("mug-red").id == "mug"


def test_an_update_keeps_the_fields_it_does_not_mention(kitchen):
    assert kitchen.upsert_products([Product("mug", available=False, brand="")]) == 1
    mug = kitchen.product("mug")
    assert (mug.name, mug.brand, mug.available) == ("Blue stoneware mug", "", False)
    assert kitchen.upsert_products([Product("mug", available=False)]) == 0


def test_an_older_copy_never_replaces_a_newer_one(shop):
    shop.upsert_products([Product("a", "New", updated_at=20)])
    shop.upsert_products([Product("a", "Old", updated_at=10)])
    assert shop.product("a").name == "New"


def test_a_sync_hides_what_is_missing_until_it_returns(kitchen):
    kitchen.sync_products([Product("mug"), Product("tea")])
    assert on_sale(kitchen) == {"mug", "tea"}
    assert ids(kitchen.recommend("mug")) == ["tea"]
    kitchen.sync_products([Product("mug"), Product("pot")])
    assert ids(kitchen.recommend("mug")) == ["pot"]


def test_an_empty_or_interrupted_sync_hides_nothing(kitchen):
    def interrupted():
        yield Product("mug")
        raise ConnectionError

    with pytest.raises(ShopPlugError, match="hide them all"):
        kitchen.sync_products([])
    with pytest.raises(ConnectionError):
        kitchen.sync_products(interrupted())
    assert len(on_sale(kitchen)) == 14


@pytest.mark.parametrize(
    "fields", [{"id": ""}, {"id": None}, {"id": "x" * 300}, {"id": 1, "price": "ten"},
               {"id": 1, "price": -1}, {"id": 1, "price": float("nan")}]
)  # fmt: skip
def test_a_malformed_product_is_refused(fields):
    with pytest.raises(ShopPlugError, match="must"):
        Product(**fields)


@pytest.mark.parametrize(
    "take_off",
    [
        lambda shop: stock(shop, "tea", available=False),
        lambda shop: stock(shop, "tea", hidden=True),
        lambda shop: shop.withdraw_products(["tea"]),
    ],
)
def test_a_new_price_puts_nothing_back_on_sale(kitchen, take_off):
    take_off(kitchen)
    kitchen.upsert_products([Product("tea", price="4")])
    kitchen.sync_products(kitchen.products())
    assert kitchen.product("tea").price == 4
    assert "tea" not in ids(kitchen.recommend("mug", 20))
    stock(kitchen, "tea", available=True, hidden=False)
    assert "tea" in ids(kitchen.recommend("mug", 20))


@pytest.mark.parametrize("copy", [lambda p: p, lambda p: replace(p, brand="Loom")])
def test_products_that_are_read_and_saved_still_follow_their_variants(shop, copy):
    sold_out = Product("s", price=20, available=False)
    shop.upsert_products(
        [
            Product("shirt", "Shirt", variants=[sold_out]),
            Product("hat", "Hat", price=9, variants=[Product("hat-m")]),
        ]
    )
    shop.sync_products(map(copy, shop.products()))
    assert shop.sync_products(shop.products()) == 0
    shop.upsert_products(
        [Product("s", price=15, available=True), Product("hat", price=7)]
    )
    shirt, hat = shop.product("shirt"), shop.product("hat")
    assert (shirt.price, shirt.available, hat.variants[0].price) == (15, True, 7)


@pytest.mark.parametrize("save", [Shop.upsert_products, Shop.sync_products])
def test_a_catalogue_takes_the_place_of_order_lines(shop, tmp_path, save):
    rows = [
        f"{n},2024-05-01,{name},1" for n in range(4) for name in ("Mug", "Tea", "Urn")
    ]
    (file := tmp_path / "orders.csv").write_text(
        "\n".join(["order_id,date,product name,quantity", *rows])
    )
    shop.import_events(file)
    stock(shop, "Urn", price=30)
    assert on_sale(shop) == {"Mug", "Tea", "Urn"}
    save(shop, [Product("1", "Mug"), Product("2", "Tea")])
    assert on_sale(shop) == {"1", "2"}
    assert shop.product("Mug").id == "1"
    assert ids(shop.recommend("1")) == ["2"]


def test_an_update_may_name_its_product_by_sku(kitchen, tmp_path):
    kitchen.upsert_products([Product("AP-S", available=False)])
    (file := tmp_path / "prices.csv").write_text("SKU,Price\nAP-S,5\nnew,6\nmug,7\n")
    report = kitchen.import_file(file)
    small = kitchen.product("apron").variant("AP-S")
    assert (small.price, small.available, kitchen.product("mug").price) == (5, False, 7)
    assert len(kitchen.products()) == 14
    assert "no product has the id, and the file has no names: 'new'" in str(report)


def test_a_new_price_ends_the_sale_in_every_currency(shop):
    others = {"prices": {"USD": 9}, "regular_prices": {"USD": 12}}
    shop.upsert_products([Product("mug", price=8, regular_price=10, **others)])
    shop.upsert_products([Product("mug", price=11)])
    assert shop.product("mug").price_in("USD") == (12, None)
