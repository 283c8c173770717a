"""The papers' equations, on examples that can be worked out on paper."""

import math

import pytest
from shops import browse, ids, sell, stock

from shopplug import Product, ShopPlugError
from shopplug.ranking import Query


def own(shop, method, *seeds, n=8, basket=False):
    """What the method itself finds, without filling, as id: score."""
    query = Query(
        seeds, basket=basket or len(seeds) > 1, n=n, method=method, fill=False
    )
    return {card.product.id: card.score for card in shop.ranker.recommend(query)}


def idf(products, having):
    return math.log((1 + products) / (1 + having)) + 1


def test_text_relatedness_is_the_cosine_of_tf_idf_vectors(shop):
    shop.upsert_products(
        [
            Product("a", "Witch", keywords="hat"),
            Product("b", "Witches", keywords="the broom"),
            Product("c", "Pirate"),
        ]
    )
    shop.train()
    # a = (witch, hat) and b = (witch, broom), and witch is in two of three.
    witch, rare = idf(3, 2), idf(3, 1)
    expected = witch**2 / (witch**2 + rare**2)
    assert own(shop, "text", "a") == {"b": pytest.approx(expected, 1e-5)}


def test_words_in_the_same_order_count_for_more(shop):
    names = {"a": "red wine glass", "b": "glass wine red", "c": "red wine glass"}
    shop.upsert_products(Product(id, name) for id, name in names.items())
    shop.train()
    scores = own(shop, "text", "a")
    assert scores["c"] == pytest.approx(1)
    assert scores["b"] < 0.7


def test_markup_in_a_description_is_not_text(shop):
    page = '<div class="wide"><style>p {{color: red}}</style><p>{}&nbsp;</p></div>'
    words = {"a": "velvet", "b": "velvet", "c": "plastic"}
    shop.upsert_products(
        Product(i, description=page.format(w)) for i, w in words.items()
    )
    shop.train()
    assert list(own(shop, "text", "a")) == ["b"]


@pytest.mark.parametrize(
    ("locale", "seed", "related", "unrelated"),
    [
        ("de", "Tassen für die Küche", "Tasse", "Hut für die Reise"),
        ("fr", "Chapeaux de la fête", "Chapeau", "Robe de la nuit"),
        ("ru", "Красные чашки", "чашка", "шляпа"),
        ("zh", "蓝色陶瓷茶杯", "红色玻璃茶杯", "黑皮鞋"),
        ("ja", "青いマグカップ", "マグカップ大", "黒い革靴"),
        ("th", "ถ้วยกาแฟสีขาว", "ถ้วยกาแฟ", "รองเท้"),
        ("hi", "नीली साड़ी", "लाल साड़ी", "काला जूता"),
    ],
)
def test_text_works_in_the_shops_language_and_script(
    shop, locale, seed, related, unrelated
):
    shop.configure(locale=locale)
    shop.upsert_products([Product(1, seed), Product(2, unrelated), Product(3, related)])
    shop.train()
    assert list(own(shop, "text", 1)) == ["3"]


def test_an_association_is_the_share_of_the_seeds_sessions(shop):
    stock(shop, *"abcd")
    browse(shop, "a b", "a b a c", "b a", "a", "c d")
    sell(shop, "a d")
    shop.train()
    assert own(shop, "associations", "a") == {"b": 3 / 4, "c": 1 / 4}
    assert own(shop, "associations", "b") == {"a": 1, "c": pytest.approx(1 / 3)}


def test_associations_come_from_orders_where_there_are_no_views(shop):
    stock(shop, *"abc")
    sell(shop, "a b", "a b", "a c", "a")
    shop.train()
    assert own(shop, "associations", "a") == {"b": 2 / 4, "c": 1 / 4}


def test_popularity_counts_views(shop):
    stock(shop, *"abcd")
    browse(shop, "c", "c b", "c b a")
    shop.train()
    assert own(shop, "popularity", "d") == {"c": 3, "b": 2, "a": 1}


def test_the_hybrids_put_associations_first_and_fill_the_rest(shop):
    names = {"a": "witch hat", "b": "broom", "c": "wizard hat", "d": "balloon"}
    shop.upsert_products(Product(id, name) for id, name in names.items())
    browse(shop, "a b", "d", "d")
    shop.train()
    assert list(own(shop, "associations+text", "a")) == ["b", "c"]
    assert list(own(shop, "associations+popularity", "a")) == ["b", "d"]


def test_rank_aggregation_gives_n_minus_rank_from_each_list(shop):
    stock(shop, *"pqxyzw")
    browse(shop, *["p x"] * 3, *["p y"] * 2, "p z", *["q y"] * 3, *["q w"] * 2, "q x")
    shop.train()
    # p's list is x, y, z and q's is y, w, x. With N = 3: y = 1 + 2, x = 2 + 0, w = 1.
    assert own(shop, "rank_aggregation", "p", "q", n=3) == {"y": 3, "x": 2, "w": 1}


def test_basket_associations_score_one_for_each_antecedent_length(shop):
    stock(shop, *"pqxyz")
    sell(shop, *["p q x"] * 2, *["p y"] * 5, *["q y"] * 5, *["q z"] * 3)
    shop.train()
    # x follows from {p}, {q} and the whole basket {p, q}: two lengths. y follows
    # from {p} and from {q}, which is one list; its confidence puts it above z.
    scores = own(shop, "basket_associations", "p", "q")
    assert list(scores.items()) == [("x", 2), ("y", 1), ("z", 1)]
    assert own(shop, "basket_associations", "p", basket=True) == {
        "y": 1,
        "x": 1,
        "q": 1,
    }


def test_equal_confidence_is_settled_by_support(shop):
    stock(shop, *"pqxy")
    sell(shop, *["p y"] * 2, *["q x"] * 6)
    shop.train()
    assert list(own(shop, "basket_associations", "p", "q")) == ["x", "y"]


def test_the_basket_hybrid_fills_associations_with_rank_aggregation(shop):
    names = {"p": "witch hat", "q": "cape", "x": "broom", "y": "wizard hat"}
    shop.upsert_products(Product(id, name) for id, name in names.items())
    sell(shop, "q x", "q x")
    shop.train()
    assert list(own(shop, "basket_hybrid", "p", "q")) == ["x", "y"]


def test_a_huge_basket_needs_no_enumeration_of_its_subsets(shop):
    stock(shop, *range(300), "x")
    sell(shop, *["7 8 x"] * 3)
    shop.train()
    assert own(shop, "basket_associations", *range(300)) == {"x": 2}


@pytest.mark.parametrize("weight", [0.5, 1, 1.5])
def test_a_brand_is_one_token_weighted_after_tf_idf(shop, weight):
    shop.configure(brand_weight=weight)
    shop.upsert_products(
        [
            Product("a", "cape", brand="Night Owl"),
            Product("b", "mask", brand="night owl"),
            Product("c", "owl", brand="Night"),
        ]
    )
    shop.train()
    brand, word = weight * idf(3, 2), idf(3, 1)
    expected = pytest.approx(brand**2 / (brand**2 + word**2), 1e-4)
    assert own(shop, "weighted", "a") == {"b": expected}


@pytest.fixture
def outfitter(shop):
    things = ["hat", "cape", "mask", "wand", "boots", "wig"]
    looks = ["red velvet", "black silk", "gold lace", "green felt", "white satin"]
    shop.upsert_products(
        Product(f"{thing}-{n}-{brand}", f"{look} {thing}", brand=f"Brand {brand}")
        for t, thing in enumerate(things)
        for n, look in enumerate(looks)
        for brand in {(t + n) % 7, (2 * t + 3 * n) % 7, (t * n) % 7}
    )
    return shop


@pytest.mark.parametrize("method", ["weighted", "lsh", "blend"])
def test_a_heavier_brand_weight_means_fewer_brands_in_a_panel(outfitter, method):
    counts = []
    for weight in (0.5, 1, 1.5):
        outfitter.configure(brand_weight=weight)
        outfitter.train(lsh=method == "lsh")
        panels = [
            outfitter.recommend(p.id, 10, method=method) for p in outfitter.products()
        ]
        counts.append(sum(len({c.product.brand for c in panel}) for panel in panels))
    assert counts[0] > counts[1] > counts[2]


def test_the_lsh_forest_finds_the_exact_neighbours_with_their_exact_scores(outfitter):
    outfitter.train(lsh=True)
    found = wanted = 0
    for product in outfitter.products():
        exact = own(outfitter, "weighted", product.id, n=100)
        sketched = own(outfitter, "lsh", product.id, n=5)
        assert product.id not in sketched
        assert sketched == {id: pytest.approx(exact[id], abs=1e-4) for id in sketched}
        least = sorted(exact.values())[-5]
        found += sum(score >= least - 1e-4 for score in sketched.values())
        wanted += 5
    assert found / wanted > 0.9


def test_lsh_says_how_to_get_its_index(outfitter):
    outfitter.train()
    seed = outfitter.products()[0].id
    with pytest.raises(ShopPlugError, match="train --lsh"):
        outfitter.recommend(seed, method="lsh")
    outfitter.configure(method="lsh")
    assert len(outfitter.recommend(seed)) == 8
    outfitter.train()
    assert ids(outfitter.recommend(seed)) == list(own(outfitter, "lsh", seed))
