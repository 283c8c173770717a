"""Cards that a merchant would not want to be seen with."""

import pytest
from shops import ids, sell, stock

from shopplug import Product, Rule


def named(shop, *names, **fields):
    shop.upsert_products(Product(name, name, **fields) for name in names)


@pytest.mark.parametrize(
    ("page", "fits", "clashes"),
    [
        ("Women's Trail Jacket", "Women's Rain Jacket", "Men's Trail Jacket"),
        ("Damenjacke Alpin", "Damenjacke Regen", "Herrenjacke Alpin"),
        ("Veste Alpin femme", "Veste Pluie femme", "Veste Alpin homme"),
        ("Chaqueta Alpin mujer", "Chaqueta Lluvia mujer", "Chaqueta Alpin hombre"),
        ("Giacca Alpin donna", "Giacca Pioggia donna", "Giacca Alpin uomo"),
        ("Dames broek Alpin", "Dames broek Regen", "Heren broek Alpin"),
        ("Men's Trail Jacket", "Unisex Rain Jacket", "Boys' Trail Jacket"),
        ("Salmon Dog Food", "Beef Puppy Food", "Salmon Cat Food"),
        ("Hundefutter Lachs", "Hundefutter Rind", "Katzenfutter Lachs"),
        ("Sport Strap 38mm Red", "Woven Strap 38/40 mm", "Sport Strap 42mm Red"),
        ("Slim Case iPhone X", "Folio Case iPhone 8 / X", "Slim Case iPhone 7"),
        (
            "Slim Case iPhone 13",
            "Folio Case iPhone 13/13 Pro",
            "Slim Case iPhone 13 Pro",
        ),
        ("Slim Case Pixel 8", "Folio Case Pixel", "Slim Case iPhone 8"),
        ("Filter for Dyson V8", "Nozzle Filter for Dyson V8", "Filter for Dyson V11"),
        (
            "Linen Fitted Sheet King",
            "Silk Fitted Sheet King",
            "Linen Fitted Sheet Single",
        ),
        ("Dry Nappies Size 4", "Night Nappies Size 4", "Dry Nappies Size 2"),
    ],
)
def test_what_is_made_for_another_is_no_replacement_and_last_on_a_page(
    shop, page, fits, clashes
):
    named(shop, page, fits, clashes)
    shop.train()
    assert ids(shop.recommend(page, kind="replacement")) == [fits]
    assert ids(shop.recommend(page)) == [fits, clashes]
    assert " is made for " in shop.why_not(clashes, page, n=1, kind="replacement")


@pytest.mark.parametrize(
    ("hers", "his"),
    [
        ({"attributes": {"gender": "female"}}, {"attributes": {"gender": "male"}}),
        ({"keywords": "outdoor, women"}, {"keywords": "outdoor, men"}),
        ({"category": "Womens"}, {"category": "Mens"}),
        ({"id": "trail-womens-jacket"}, {"id": "trail-mens-jacket"}),
    ],
)
def test_fit_is_read_from_attributes_tags_categories_and_handles(shop, hers, his):
    hers, his = ({"id": who} | own for who, own in (("hers", hers), ("his", his)))
    shop.upsert_products(Product(name="Trail Jacket", **own) for own in (hers, his))
    named(shop, "Rain Jacket")
    shop.train()
    assert ids(shop.recommend(hers["id"], kind="replacement")) == ["Rain Jacket"]


def test_a_colour_or_a_pattern_is_no_clash(shop):
    named(shop, "Red Cat Mug", "Blue Dog Mug")
    shop.train()
    assert ids(shop.recommend("Red Cat Mug", kind="replacement")) == ["Blue Dog Mug"]


def test_orders_overrule_a_clash_and_a_basket_may_be_for_two(shop):
    names = {
        "dog": "Dog Food",
        "cat": "Cat Food",
        "chew": "Dog Chew Toy",
        "nip": "Catnip for Cats",
    }
    shop.upsert_products(Product(*one) for one in names.items())
    shop.train()
    assert ids(shop.recommend_for_basket(["dog"])) == ["chew"]
    assert set(ids(shop.recommend_for_basket(["dog", "cat"]))) == {"chew", "nip"}
    sell(shop, *["dog cat"] * 5)
    shop.train()
    assert "cat" in ids(shop.recommend_for_basket(["dog"]))


def test_a_product_added_since_training_keeps_its_own_fit(shop):
    named(shop, "Men's Trail Jacket", "Women's Rain Jacket")
    shop.train()
    named(shop, "Women's Trail Jacket")
    panel = shop.recommend("Women's Trail Jacket", kind="replacement")
    assert ids(panel) == ["Women's Rain Jacket"]


def test_a_page_stays_about_its_product_beside_orders_and_earlier_views(shop):
    for thing in ("bowl", "necklace", "lamp"):
        shop.upsert_products(
            Product(f"{thing}{n}", f"{thing} {thing[0]}style{n}") for n in range(8)
        )
    sell(shop, *(f"lamp{n % 8} lamp{n % 5}" for n in range(300)))
    sell(shop, "bowl0 necklace0 necklace1 necklace2 necklace3")
    shop.train()
    for viewed in ([], ["lamp0", "lamp1"]):
        assert all(
            "bowl" in one for one in ids(shop.recommend("bowl1", 4, viewed=viewed))
        )
    assert sum("bowl" in one for one in ids(shop.recommend("bowl0", 4))) >= 2


def test_colours_and_pack_sizes_do_not_fill_a_panel(shop):
    named(
        shop, *(f"Pocket Tee {c}" for c in ("Red", "Navy", "Olive", "Sand", "3 pack"))
    )
    named(shop, "Ringer Tee", "Henley Tee")
    stock(shop, "twin", name="Pocket Tee Red")
    shop.train()
    panel = ids(shop.recommend("Pocket Tee Red", 4))
    assert {"Ringer Tee", "Henley Tee"} <= set(panel)
    assert "twin" not in panel


CHARGES = {
    "Postage": "postage",
    "Express delivery charge": "postage",
    "Versandkosten Sperrgut": "postage",
    "Frais de port": "postage",
    "Route Package Protection": "shipping protection",
    "Seguro de envío": "shipping protection",
    "Bottle deposit 0.25": "a deposit",
    "Statiegeld": "a deposit",
    "Tote bag (free gift)": "a free gift",
    "Gift Card - $50": "a gift card",
    "Buono regalo": "a gift card",
    "Handling fee": "a fee or a donation",
}
GOODS = (
    "Shipping box",
    "Gift card holder",
    "Safe deposit box",
    "Mug with free gift",
    "Piping tip",
)


def test_what_is_not_merchandise_stays_out_unless_pinned(kitchen):
    named(kitchen, *CHARGES, *GOODS)
    stock(kitchen, "flyer", price=0)
    kept_out = {product.id: cause for product, cause in kitchen.kept_out()}
    assert kept_out == CHARGES | {"flyer": "free of charge"}
    sell(kitchen, *["mug Postage"] * 30)
    kitchen.train()
    for way in ({}, {"method": "popularity"}, {"kind": "bestsellers"}):
        assert not kept_out.keys() & ids(kitchen.recommend("mug", 50, **way))
    assert kitchen.recommend_for_basket(["Postage"]) == []
    assert "only if pinned" in kitchen.why_not("Postage", "mug")
    kitchen.add_rule(Rule("pin", "Gift Card - $50"))
    assert ids(kitchen.recommend("mug", 1)) == ["Gift Card - $50"]


def test_nothing_is_a_bestseller_or_popular_for_one_sale(shop):
    stock(shop, *"abcd")
    for orders in ([], ["a"]):
        sell(shop, *orders)
        shop.train()
        for kind in ("bestsellers", "trending", "new"):
            assert shop.recommend(kind=kind) == []
        assert {card.source for card in shop.recommend("d")} == {"catalogue"}
    sell(shop, "a", "a")
    shop.train()
    assert ids(shop.recommend(kind="bestsellers")) == ["a"]
    assert shop.recommend("d")[0].source == "popular"


def test_a_shared_description_does_not_make_a_belt_similar_to_a_beanie(shop):
    named(
        shop,
        "Belt",
        "Beanie",
        "Wool Beanie",
        category="Accessories",
        description=" ".join(f"word{a}{b}" for a in "bcdfgh" for b in "klmnpr"),
    )
    shop.train()
    sources = {card.product.id: card.source for card in shop.recommend("Beanie")}
    assert sources == {"Wool Beanie": "similar", "Belt": "same_category"}


@pytest.mark.parametrize("unit", ["x", "zelt", "iphone 7/", "1 ", "for a ", "(", "38/"])
def test_an_absurdly_long_name_trains_and_serves(shop, unit):
    long = unit * 20_000
    stock(shop, "long", name=long, keywords=long, description=long)
    named(shop, "Kuppelzelt", "Schlafsack")
    shop.train()
    assert len(shop.recommend("long")) == 2


def test_each_instrument_gets_its_own_strings_and_no_others(shop):
    instruments = ("Violin", "Ukulele", "Guitar")
    named(shop, *(f"Student {one}" for one in (*instruments, "Drum Kit")), price=150)
    named(shop, *(f"{one} Strings" for one in instruments), "Drumsticks", price=9)
    shop.train()
    for one in instruments:
        assert ids(shop.recommend_for_basket([f"Student {one}"])) == [f"{one} Strings"]
    assert ids(shop.recommend_for_basket(["Student Drum Kit"])) == ["Drumsticks"]


def test_what_shopify_marks_as_a_gift_card_stays_out_whatever_its_name(shop, tmp_path):
    (file := tmp_path / "products.csv").write_text(
        "Handle,Title,Type,Variant Price,Gift Card\n"
        "treat,Treat a friend,Presents,25,TRUE\nmug,Mug,Presents,9,FALSE\n"
    )
    shop.import_products(file)
    assert [(p.id, why) for p, why in shop.kept_out()] == [("treat", "a gift card")]


def test_a_page_has_the_rest_of_its_type_before_its_add_ons(shop):
    shop.upsert_products(
        [
            *(Product(f"noka-{n}", "NOKA", category="Sofas") for n in range(40)),
            *(Product(x, x.upper(), category="Sofas") for x in ("ulm", "vik")),
            Product("pim", "PIM", category="Cushions"),
            Product("zed", "ZED", category="Lipsticks"),
        ]
    )
    shop.train()
    assert ids(shop.recommend("noka-0", 4))[2:] == ["pim", "zed"]


def test_what_is_named_for_one_model_comes_first_only_for_that_model(shop):
    named(shop, "Orla MV6 Microphone", "Tesk DR8 Microphone", price=90)
    named(shop, "Pop Filter for Orla MV6 Microphone", price=9)
    named(shop, "Round Nylon Pop Filter", price=9)
    shop.train()
    firsts = [
        ids(shop.recommend_for_basket([f"{one} Microphone"]))[0]
        for one in ("Orla MV6", "Tesk DR8")
    ]
    assert firsts == ["Pop Filter for Orla MV6 Microphone", "Round Nylon Pop Filter"]


def test_two_large_orders_do_not_fill_a_rare_products_page(shop):
    remedies = ["Brix", "Calmo", "Dural", "Elso", "Fenna", "Gastro", "Hepa"]
    food = ["Oat", "Fig", "Rye", "Lime", "Plum", "Date"]
    named(shop, *remedies, category="Digestion")
    named(shop, *food, category="Snacks")
    sell(shop, *[" ".join(["Brix", *food])] * 2, *[" ".join(food)] * 30)
    shop.train()
    assert len(set(ids(shop.recommend("Brix", 6))) & set(remedies)) >= 3


def test_two_orders_let_in_a_dearer_part_of_an_outfit_but_not_at_the_checkout(shop):
    named(shop, "Hat", "Scarf", "Gloves", "Socks", price=5)
    named(shop, "Coat", price=60)
    sell(shop, "Hat Coat", "Hat Coat")
    shop.train()
    assert "Coat" in ids(shop.recommend_for_basket(["Hat"]))
    assert "Coat" not in ids(shop.recommend_for_basket(["Hat"], placement="checkout"))
