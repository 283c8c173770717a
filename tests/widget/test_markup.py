"""What a rendered panel says and links to."""

import re
import tomllib
from importlib.resources import files

import pytest
from serving import shown

from shopplug import Product, Rule, ShopPlugError
from shopplug.hooks import Hooks
from shopplug.phrases import LANGUAGES
from shopplug.recommendation import KINDS, PLACEMENTS
from shopplug.settings import Settings
from shopplug.widget import render_panel
from shopplug.widget.display import money, product_url


def render(shop, **look):
    return Hooks(shop).on_product_page(None, "mug", 20).render(**look)


def test_every_language_has_every_phrase():
    text = files("shopplug.phrases").joinpath("panel.toml").read_text("utf-8")
    shapes = [
        {
            (group, key, "{product}" in one)
            for group in words
            for key, one in words[group].items()
        }
        for words in map(tomllib.loads(text).get, LANGUAGES)
    ]
    assert all(shape == shapes[0] for shape in shapes)
    assert {("title", name, False) for name in KINDS[1:] + PLACEMENTS} <= shapes[0]


def test_a_panel_speaks_the_pages_language_and_the_merchants_words(kitchen):
    kitchen.configure(phrases={"fr.title.product": "Et aussi <3"})
    html = render(kitchen, locale="fr-FR")
    for text in (
        "Et aussi &lt;3",
        "Souvent acheté avec Blue stoneware mug",
        "5,00\xa0€",
    ):
        assert text in html
    assert "You might also like" in render(kitchen, locale="no-such-place")
    assert "<h2" not in render(kitchen, title="")


def test_the_shops_text_stays_text(shop):
    nasty = '"><script>alert(1)</script>{{ 7 * 7 }}'
    shop.configure(add_url="/add/{id}")
    shop.upsert_products(
        [Product(nasty, nasty, url=" Java\tScript:alert(1)", image=nasty)]
    )
    html = Hooks(shop).on_product_page(None, nasty + "!").render(title=nasty)
    assert len(shown(html)) == 1
    assert not re.search(r"<script|href=|49", html.partition("</style>")[2])


def test_a_product_with_nothing_but_an_id_has_a_card(shop):
    shop.upsert_products([Product("007")])
    assert "<bdi>007</bdi>" in render(shop)


def test_a_folder_of_templates_replaces_the_shipped_one(kitchen, tmp_path):
    kitchen.configure(templates=tmp_path)
    (tmp_path / "panel.html").write_text("{{ cards | length }} cards")
    assert ">13 cards<" in render(kitchen)


def test_a_broken_template_gives_an_empty_panel(kitchen, tmp_path):
    kitchen.configure(templates=tmp_path)
    (tmp_path / "panel.html").write_text("{% if %}")
    assert render(kitchen) == ""


@pytest.mark.parametrize(
    ("amount", "currency", "locale", "text"),
    [
        ("1234.5", "GBP", "en_GB", "£1,234.50"),
        ("1234.5", "eur", "de", "1.234,50\xa0€"),
        ("1200", "JPY", "en", "¥1,200"),
        (0, "", "nl", "0,00"),
        (None, "EUR", "en", ""),
    ],
)
def test_prices_are_written_as_the_locale_writes_them(amount, currency, locale, text):
    assert money(amount, currency, locale) == text


def test_addresses_come_from_the_product_or_a_pattern():
    settings = Settings(
        shop_url="https://s.example", product_url="/p/{id}", add_url="/+{id}"
    )
    assert product_url(Product("a/b c"), settings) == "https://s.example/p/a%2Fb%20c"
    assert (
        product_url(Product("a", url="mugs/a"), settings) == "https://s.example/mugs/a"
    )
    assert product_url(Product("a", url="http://["), settings) == ""


def test_the_email_layout_has_whole_addresses_and_nothing_to_run(kitchen):
    kitchen.configure(public_url="https://tea.example", add_url="/add/{id}")
    kitchen.upsert_products([Product("tea", url="/p/tea", image="tea.jpg")])
    kitchen.add_rule(Rule("exclude", "mug-red", placement="email"))
    for html in (
        render_panel(kitchen, basket=["mug"], layout="email", n=20),
        render(kitchen, layout="email"),
    ):
        assert html.startswith("<table")
        assert 'href="https://tea.example/p/tea"' in html
        assert 'src="https://tea.example/tea.jpg"' in html
        assert "mug-red" not in shown(html)
        assert not re.search("<(script|form|link|style|shopplug)|class=", html)


def test_a_bundle_says_what_it_lacks_and_skips_a_sold_out_product(kitchen):
    with pytest.raises(ShopPlugError, match="ADD_URL"):
        render_panel(kitchen, "mug", layout="bundle")
    kitchen.configure(add_url="/add/{id}")
    assert shown(render(kitchen, layout="bundle"))[:2] == ["mug", "tea"]
    assert len(shown(render(kitchen, layout="bundle"))) <= 4
    kitchen.upsert_products([Product("mug", available=False)])
    assert render(kitchen, layout="bundle") == ""


def test_no_price_is_shown_or_promised_in_another_currency(kitchen):
    kitchen.configure(currency="EUR", free_shipping=14)
    own = render_panel(kitchen, basket=["mug"], currency="eur")
    assert "€5.00" in own
    assert "free shipping" in own
    assert not re.search(
        r"€|5\.00|free shipping", render_panel(kitchen, basket=["mug"], currency="USD")
    )
