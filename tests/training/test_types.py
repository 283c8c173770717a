"""What type of thing a product is taken for, as explanations tell it."""

import re

import pytest

from shopplug import Product

MODELS = ("Alto", "Brava", "Cima", "Duna", "Erto", "Faro", "Gila", "Hera")


def stock(shop, *names, **fields):
    shop.upsert_products(Product(name, name, **fields) for name in names)


def type_of(shop, page):
    """By the evidence for a card of the same type."""
    evidence = " ".join(x for _, lines in shop.explain(page, n=30) for x in lines)
    found = re.search(r"Of the same type as .*?: (.*?)\.", evidence)
    return found and found[1]


def test_a_german_shop_is_known_among_many_english_names(shop):
    stock(shop, *(f"{model} Body Lotion" for model in MODELS))
    stock(shop, *(f"{model} Shower Gel" for model in MODELS))
    stock(shop, "Alto Augencreme", "Brava Augencreme", "Cima Zahnbürste", "Duna Seife")
    shop.train()
    assert type_of(shop, "Alto Augencreme") == "serum"


def test_english_names_stay_english_beside_german_descriptions(shop):
    german = "Ein weißes Oberteil aus Baumwolle, das auch nach der Wäsche sitzt."
    stock(shop, *(f"{model} Oversized Tee" for model in MODELS), description=german)
    shop.train()
    assert type_of(shop, "Alto Oversized Tee") == "t-shirt"


def test_a_motif_does_not_say_what_a_thing_is(shop):
    motifs = ("flores", "playa", "bambú", "ciudad", "rayas", "vela", "espejo")
    stock(shop, *(f"Biombo plegable {motif}" for motif in motifs))
    stock(shop, "Mesa de roble", "Silla de roble", "Alfombra gris")
    shop.train()
    assert type_of(shop, "Biombo plegable vela") == "biombo"


def test_categories_of_one_thing_are_one_type(shop):
    for maker in ("Honda", "Yamaha"):
        names = (f"Anodo {model} {maker}" for model in MODELS)
        stock(shop, *names, category=f"Anodi per {maker}")
    stock(shop, *(f"Torcia {model}" for model in MODELS), category="Torce")
    shop.train()
    offered = shop.recommend_for_basket(["Anodo Alto Honda"])
    assert offered and not any("Anodo" in card.product.name for card in offered)


def test_a_category_named_for_one_type_may_hold_many(shop):
    things = ("Perfume", "Shampoo", "Lipstick", "Soap", "Mascara", "Razor", "Comb")
    stock(shop, *(f"{m} {x}" for x in things for m in MODELS), category="Perfume")
    stock(shop, "Ilo Hardener", "Jun Hardener", category="Perfume")
    shop.train()
    assert type_of(shop, "Ilo Hardener") == "hardener"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"description": "Bedside table, 40x50 cm"}, "side table"),
        ({"category": "Toner", "keywords": "lotion"}, "face toner"),
    ],
)
def test_a_name_that_says_nothing_is_helped_by_the_rest(shop, fields, expected):
    stock(shop, *MODELS[:3], **fields)
    stock(shop, "Ilo Shampoo", "Jun Soap")
    shop.train()
    assert type_of(shop, "Alto") == expected
