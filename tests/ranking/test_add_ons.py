"""What a basket is offered, from the first day on."""

import pytest
from shops import ids, sell

from shopplug import Product
from shopplug.training.type_table import entries

CAMPING = {
    "en": ("Tent", "Sleeping Bag", "Sleeping Mat", "Head Torch", "Lipstick"),
    "de": ("Kuppelzelt", "Daunenschlafsack", "Isomatte", "Stirnlampe", "Lippenstift"),
    "fr": (
        "Tente",
        "Sac de couchage",
        "Matelas gonflable",
        "Lampe frontale",
        "Mascara",
    ),
    "es": (
        "Tienda de campaña",
        "Saco de dormir",
        "Colchoneta",
        "Linterna",
        "Pintalabios",
    ),
    "it": ("Tenda da campeggio", "Sacco a pelo", "Materassino", "Torcia", "Rossetto"),
    "nl": ("Koepeltent", "Slaapzak", "Slaapmat", "Zaklamp", "Lippenstift"),
}
PRICES = {"tent": 200, "bag": 80, "mat": 40, "torch": 20, "makeup": 10}


def types_of(panel):
    return [one.partition("-")[0] for one in ids(panel)]


def camping(shop, language="en"):
    shop.upsert_products(
        Product(f"{key}-{model}", f"{name} {model}", price=price)
        for (key, price), name in zip(PRICES.items(), CAMPING[language], strict=True)
        for model in ("Alto", "Brava", "Cima", "Duna", "Erto")
    )
    # A shared model name would tie the make-up to the camping gear.
    shop.upsert_products(
        Product(p.id, f"{CAMPING[language][-1]} {p.id[-3:]}")
        for p in shop.products()
        if "makeup" in p.id
    )
    shop.train()
    return shop


@pytest.mark.parametrize("language", CAMPING)
def test_a_tent_is_offered_several_types_of_camping_gear_and_nothing_else(
    shop, language
):
    camping(shop, language)
    for panel in (
        shop.recommend_for_basket(["tent-Alto"], 4),
        shop.recommend_for_basket(["tent-Alto"], 4, placement="email"),
        shop.recommend("tent-Alto", 4, kind="bought_together"),
    ):
        assert panel[0].product.id == "bag-Alto"
        assert set(types_of(panel)) == {"bag", "mat", "torch"}
    longest = shop.recommend_for_basket(["tent-Alto"], 25)
    assert sorted(types_of(longest)) == sorted(["bag", "mat", "torch"] * 5)
    assert types_of(shop.recommend("tent-Alto", 4)) == ["tent"] * 4


def test_a_category_says_what_a_product_is_where_its_name_does_not(shop):
    names = {
        "Snowboards": ["Hammer", "Pizza", "Flow"],
        "Snowboard Bindings": ["Cartel"],
    }
    shop.upsert_products(
        Product(name, name, category=category)
        for category, own in names.items()
        for name in own
    )
    shop.train()
    (card,) = shop.recommend_for_basket(["Hammer"])
    assert (card.product.id, card.reason) == ("Cartel", "Goes with Hammer")


def test_types_that_the_table_lacks_come_from_the_names(shop):
    shop.upsert_products(
        Product(f"{thing}-{theme}", f"{theme} {thing}")
        for thing in ("quaich", "sporran")
        for theme in ("Thistle", "Stag", "Heron", "Celtic", "Rowan")
    )
    shop.train()
    panel = shop.recommend_for_basket(["quaich-Stag"])
    assert ids(panel)[0] == "sporran-Stag"
    assert set(types_of(panel)) == {"sporran"}


def test_a_main_purchase_is_no_add_on_to_its_accessory(shop):
    camping(shop)
    assert "tent" not in types_of(shop.recommend_for_basket(["torch-Alto"], 25))
    sell(shop, *["torch-Alto tent-Alto"] * 9)
    shop.train()
    assert ids(shop.recommend_for_basket(["torch-Alto"], 1)) == ["tent-Alto"]
    checkout = shop.recommend_for_basket(["torch-Alto"], 25, placement="checkout")
    assert "tent" not in types_of(checkout)


def test_only_the_price_tells_a_device_from_what_is_named_after_it(shop):
    named = {
        "Apple iPhone 8 64GB": 700,
        "Apple iPhone 8 256GB": 850,
        "Apple iPhone 8 with case": 720,
        "Leather case iPhone 8": 30,
        "Tempered glass iPhone 8": 15,
    }
    shop.upsert_products(Product(n, n, price=price) for n, price in named.items())
    shop.train()
    offered = ids(shop.recommend_for_basket(["Apple iPhone 8 64GB"]))
    assert offered == ["Leather case iPhone 8", "Tempered glass iPhone 8"]


def test_the_first_row_has_at_most_two_of_one_type(shop):
    cases = [
        f"{style} case for MacBook Pro 15" for style in ("Felt", "Hard", "Cork", "Wool")
    ]
    priced = {
        "MacBook Pro 15": 2000,
        "Wireless mouse": 30,
        "USB adapter": 20,
    } | dict.fromkeys(cases, 40)
    shop.upsert_products(Product(n, n, price=price) for n, price in priced.items())
    shop.train()
    assert len({*cases} & {*ids(shop.recommend_for_basket(["MacBook Pro 15"], 4))}) == 2


def test_more_of_a_type_is_offered_once_orders_have_several(shop):
    camping(shop)
    sell(shop, *["mat-Alto mat-Brava", "mat-Brava mat-Cima"] * 6)
    shop.train()
    assert "mat" in types_of(shop.recommend_for_basket(["mat-Duna"], 25))
    assert "tent" not in types_of(shop.recommend_for_basket(["tent-Duna"], 25))


def test_a_shop_of_one_type_offers_more_of_it(shop):
    shop.upsert_products(Product(n, f"Scented candle {n}") for n in range(9))
    shop.train()
    assert len(shop.recommend_for_basket([0], 4)) == 4


def test_a_few_orders_teach_which_types_go_together(shop):
    camping(shop)
    sell(shop, "mat-Alto makeup-Alto", "mat-Brava makeup-Brava", "mat-Cima makeup-Alto")
    sell(shop, *["tent-Alto bag-Alto"] * 6)
    shop.train()
    assert "makeup" in types_of(shop.recommend_for_basket(["mat-Erto"]))


def test_a_product_added_since_training_gets_add_ons(shop):
    camping(shop).upsert_products([Product("new", "Tunnel tent", price=250)])
    assert set(types_of(shop.recommend_for_basket(["new"]))) == {"bag", "mat", "torch"}


def test_a_basket_that_nothing_is_known_to_go_with_gets_nothing(shop):
    camping(shop)
    for basket in ([], ["unknown"], ["makeup-Alto"]):
        assert shop.recommend_for_basket(basket) == []


def test_on_a_short_menu_whole_baskets_tell_what_pairs_cannot(shop):
    shop.upsert_products(Product(one) for one in "abcdxy")
    sell(shop, *["a b x", "c d x", "a d y", "c b y"] * 150)
    shop.train()
    for basket, wanted in {"ab": "x", "cd": "x", "ad": "y", "cb": "y"}.items():
        assert ids(shop.recommend_for_basket(list(basket), 1)) == [wanted]


def test_explanations_give_the_types_and_the_objections(shop):
    camping(shop)
    (_, evidence), *_ = shop.explain("tent-Alto", basket=True)
    assert "Its type (sleeping bag) goes with that of Tent Alto (tent)." in evidence
    assert "same type (tent)" in shop.why_not("tent-Cima", "tent-Alto", basket=True)
    assert "costs too much" in shop.why_not("tent-Cima", "torch-Alto", basket=True)


def test_the_table_names_each_type_once_and_lists_only_its_own_types():
    names = [entry.name for entry in entries()]
    assert len(set(names)) == len(names)
    assert {name for entry in entries() for name in entry.goes_with} <= set(names)
