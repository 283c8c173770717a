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
