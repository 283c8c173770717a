import json
from decimal import Decimal

import pytest

from shopplug.errors import InputError
from shopplug.importers import read_file, shopify_json, woocommerce_json

OLD = (
    "Handle,Title,Published,Status,Option1 Value,Variant SKU,Variant Inventory Tracker,"
    "Variant Inventory Qty,Variant Inventory Policy,Variant Price,Image Src"
)
NEW = (
    "URL handle,Title,Published on online store,Status,Option1 value,SKU,"
    "Inventory tracker,Inventory quantity,Continue selling when out of stock,Price,"
    "Product image URL"
)
ROWS = """,Links (product.metafields.shopify--discovery--product_recommendation.related_products)
tee,Tee,TRUE,Active,S,'0012,shopify,0,DENY,10.00,https://cdn.example/1.jpg,cap; mug
tee,,,,L,T-L,shopify,3,DENY,12.00,
tee,,,,,,,,,,https://cdn.example/2.jpg
cap,Cap,true,active,Default Title,,,0,deny,5.00,
mug,Mug,true,active,Default Title,,shopify,0,continue,5.00,
pot,Pot,true,active,Default Title,,shopify,-1,deny,5.00,
old,Old,true,archived,Default Title,,,,deny,5.00,
soon,Soon,false,active,Default Title,,,,deny,5.00,
"""  # noqa: E501
TEE = {
    "id": 1,
    "handle": "tee",
    "title": "Tee",
    "tags": ["cotton"],
    "published_at": "2024-03-01T10:00:00Z",
    "variants": [
        {"id": 11, "option1": "S", "sku": "0012", "price": "10.00", "available": True},
        {"id": 12, "option1": "L", "sku": "T-L", "price": "12.00", "available": True},
    ],
}


def on_sale(shop):
    return {product.id for product in shop.products() if product.available}


@pytest.mark.parametrize("header", [OLD, NEW])
def test_shopify_products_fold_on_their_handle(shop, write, header):
    shop.import_file(write(header + ROWS))
    tee = shop.product("0012")
    assert (tee.id, tee.url, tee.price) == ("tee", "/products/tee", 12)
    assert (len(tee.variants), tee.related) == (2, ("cap", "mug"))
    assert (len(shop.products()), on_sale(shop)) == (6, {"tee", "cap", "mug"})


def test_shopifys_csv_and_json_describe_the_same_variants(shop, write):
    csv, feed = write(OLD + ROWS), write(json.dumps({"products": [TEE]}), "p.json")
    for path, small_on_sale in [(csv, False), (feed, True), (csv, False)]:
        shop.import_file(path)
        tee = shop.product("tee")
        assert len(tee.variants) == 2
        assert tee.variant("0012").available is small_on_sale
    assert (shop.product(1).id, tee.variant("T-L").cart_id) == ("tee", "12")


def test_a_shopify_order_keeps_what_was_not_refunded():
    order = shopify_json.order(
        {
            "name": "#1001",
            "created_at": "1970-01-01T01:00:10+01:00",
            "cart_token": "abc?key=secret",
            "line_items": [
                {"product_id": 1, "variant_id": 11, "quantity": 2, "price": "10.00"},
                {"sku": "CAP", "quantity": 1, "current_quantity": 0},
            ],
        }
    )
    assert (order.id, order.at, order.basket_id) == ("1001", 10, "abc")
    assert [line.packed() for line in order.lines] == [["1", 2, "11", "10.00"]]


WOO = """
ID,Type,SKU,Name,Published,Visibility in catalog,Date sale price ends,In stock?,Sale price,Regular price,Categories,Parent,Upsells
11,variation,,Tee - S,1,visible,2020-01-01,backorder,"5,5","10,5",,TEE,
10,variable,TEE,Tee,1,visible,,1,,,"Sale, Wear > Tops\\, light",,"id:20, POT"
12,variation,,Tee - L,1,visible,,0,,8,,id:10,
20,"simple, virtual",,Tea &amp; cake,1,hidden,2099-01-01,1,4,6
21,simple,POT,Draft,'-1,visible,,1,,6
22,simple,,Unpriced,1,visible,,1
23,external,,Elsewhere,1,visible,,1,,6
24,variable,,Empty,1,visible,,1
25,variation,,Stray,1,visible,,1,,6,,id:99
"""  # noqa: E501
FRENCH = (
    "ID,Type,UGS,Nom,Publié,Visibilité dans le catalogue,Date de fin de promo,"
    "En stock\xa0?,Tarif promo,Tarif régulier,Catégories,Parent,Produits suggérés"
)


@pytest.mark.parametrize("header", [WOO.split("\n")[1], FRENCH])
def test_woocommerce_products_follow_its_rules_of_sale(shop, write, header):
    report = shop.import_file(write(WOO.replace(WOO.split("\n")[1], header)))
    assert (len(shop.products()), on_sale(shop)) == (6, {"10", "20"})
    tee, tea = shop.product("TEE"), shop.product(20)
    assert (tee.price, tee.related) == (Decimal("10.5"), ("20", "POT"))
    assert (tee.category, tee.subcategory) == ("Wear", "Tops, light")
    assert (tea.name, tea.price, tea.hidden) == ("Tea & cake", 4, True)
    assert "line 10 ('99')" in str(report)


def test_a_full_woocommerce_export_needs_no_known_language(write):
    header = ["ID", *(f"otsikko {chr(0x4E00 + n)}" for n in range(1, 38))]
    header[18:21] = ["a (cm)", "b (cm)", "c (cm)"]
    cells = {
        0: "7",
        1: "simple",
        2: "M",
        3: "Muki",
        4: "1",
        6: "visible",
        11: "taxable",
    }
    cells |= {13: "0", 24: "9", 25: "Koti"}
    row = [cells.get(n, "") for n in range(38)]
    (mug,) = read_file(write(f"{','.join(header)}\n{','.join(row)}")).products
    assert (mug.name, mug.price, mug.category, mug.available) == (
        "Muki",
        9,
        "Koti",
        False,
    )


def test_a_woocommerce_product_takes_stock_and_price_from_its_variations(shop):
    tee = {"id": 10, "type": "variable", "name": "Tee", "price": "8", "upsell_ids": [3]}
    variations = [
        {"id": 11, "price": "8", "stock_status": "outofstock"},
        {"id": 12, "price": "9", "attributes": [{"option": "L"}], "sku": "T-L"},
    ]
    shop.upsert_products([woocommerce_json.product(tee, variations)])
    found = shop.product("T-L")
    assert (found.id, found.price, found.related) == ("10", 9, ("3",))
    assert found.variant("12").name == "Tee - L"


def test_woocommerce_orders_count_once_placed(write):
    order = {
        "number": "727",
        "status": "processing",
        "date_created_gmt": "1970-01-01T00:00:10",
        "meta_data": [
            {"key": "_shopplug_visitor", "value": "v1"},
            {"key": "_shopplug_basket", "value": "b1"},
        ],
        "line_items": [
            {"product_id": 10, "variation_id": 12, "quantity": 1, "price": 9}
        ],
    }
    others = [order | {"number": s, "status": s} for s in ("failed", "refunded")]
    placed, refunded = read_file(write(json.dumps([order, *others]))).orders
    assert (placed.id, placed.at, placed.visitor, placed.basket_id) == (
        "727",
        10,
        "v1",
        "b1",
    )
    assert (placed.cancelled, refunded.cancelled) == (False, True)


def test_a_webhook_is_read_out_of_its_envelope(write):
    envelope = {"topic": "products/update", "headers": {}, "body": TEE}
    assert read_file(write(json.dumps(envelope))).products[0].keywords == "cotton"


@pytest.mark.parametrize("platform", [shopify_json, woocommerce_json])
@pytest.mark.parametrize("payload", [{}, [], {"id": 1, "handle": "a", "variants": [3]}])
def test_a_payload_of_another_shape_is_an_input_error(platform, payload):
    for translate in (platform.product, platform.order):
        with pytest.raises(InputError):
            translate(payload)


XML = """

<?xml version="1.0"?>
<rss xmlns:g="http://base.google.com/ns/1.0"><channel><title>Shop</title>
<item><g:id>tee</g:id><title>Linen tee - S</title><link>https://s.example/t</link>
<g:shipping><g:price>4.99 EUR</g:price></g:shipping><g:price>10.00 EUR</g:price>
<g:availability>out of stock</g:availability><g:item_group_id>tee</g:item_group_id></item>
<item><g:id>l</g:id><g:title><![CDATA[Linen tee - L]]></g:title><g:price>15.00 EUR</g:price>
<g:sale_price>12.00 EUR</g:sale_price><g:availability>preorder</g:availability>
<g:item_group_id>tee</g:item_group_id></item>
</channel></rss>
"""  # noqa: E501
TSV = """
id\ttitle\tlink\tprice\tsale_price\tavailability\titem_group_id
tee\tLinen tee - S\thttps://s.example/t\t10.00 EUR\t\tout_of_stock\ttee
l\tLinen tee - L\t\t15.00 EUR\t12.00 EUR\tbackorder\ttee
"""


@pytest.mark.parametrize("feed", [XML, TSV], ids=["xml", "tsv"])
def test_a_google_feed_folds_on_its_groups(shop, write, feed):
    shop.import_file(write(feed.encode()))
    (tee,) = shop.products()
    assert (tee.name, tee.price, tee.currency) == ("Linen tee", 12, "EUR")
    assert (tee.available, tee.url) == (True, "https://s.example/t")
    assert [variant.price for variant in tee.variants] == [10, 12]
