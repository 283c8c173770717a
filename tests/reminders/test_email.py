import re
import tomllib
from importlib.resources import files

import pytest
from mailing import leave

from shopplug import Line, Product
from shopplug.errors import SettingError
from shopplug.phrases import LANGUAGES
from shopplug.reminders import preview, remind


@pytest.fixture
def send(teashop, clock):
    def send(shop=teashop):
        clock.advance(hours=2)
        assert remind(shop).sent == 1

    return send


def test_a_suggestion_on_sale_shows_its_regular_price(teashop, inbox, send):
    leave(teashop, lines=["mug"])
    teashop.upsert_products([Product("tea", price="4", regular_price="5")])
    send()
    assert "<s>€5.00</s>" in inbox.html


def test_the_email_has_todays_prices_a_substitute_and_complements(teashop, inbox, send):
    lines = [Line("mug", 2, price="9.50"), Line("apron", variant="AP-S"), "cup"]
    leave(teashop, lines=lines)
    teashop.upsert_products(
        [Product("mug", price="8"), Product("cup", available=False)]
    )
    send()
    for said in (
        "2 × Blue stoneware mug (€8.00)",
        "1 × Linen apron, small (€22.00)",
        "Porcelain teacup: Sold out",
        "In stock instead: Gold rim porcelain teacup (€15.00)",
        "Subtotal: €38.00",
        "Assam loose tea (€5.00)",
        "1 Example Street",
    ):
        assert said in inbox.text
    assert inbox.text.count("Gold rim") == 1
    assert 'href="https://shop.example/p/apron?size=s&amp;utm_' in inbox.html
    assert inbox.link("unsubscribe") in inbox.html
    assert "1 Example Street" in inbox.html
    assert "<style" not in inbox.html
    assert re.search(r'<a class="button"[^>]* style="[^"]*background', inbox.html)


def test_a_sold_out_variant_is_sold_out_though_its_product_is_not(teashop, inbox, send):
    leave(teashop, lines=["apron-s", "mug"])
    teashop.upsert_products([Product("apron-s", available=False)])
    send()
    assert "Linen apron, small: Sold out" in inbox.text


def test_the_raw_headers_allow_one_click_unsubscribing(teashop, inbox, send):
    leave(teashop)
    send()
    raw = inbox.envelopes[0].content
    link = f"https://recs.shop.example{inbox.link('unsubscribe')}"
    assert f"\r\nList-Unsubscribe: <{link}>\r\n".encode() in raw
    assert b"\r\nList-Unsubscribe-Post: List-Unsubscribe=One-Click\r\n" in raw
    assert raw.isascii()
    assert not re.search(rb"(?<!\r)\n", raw)
    assert not [defect for part in inbox.last.walk() for defect in part.defects]
    assert inbox.last["Date"] and inbox.last["Message-ID"].endswith("@shop.example>")
    assert inbox.last["From"] == "Tea Shop <hello@shop.example>"


def test_the_email_has_the_baskets_language_and_currency(teashop, inbox, send):
    leave(teashop, lines=[Line("mug", price="11.00")], locale="de-DE", currency="CHF")
    send()
    assert inbox.last["Subject"] == "Sie haben etwas bei Tea Shop zurückgelassen"
    assert "11,00\xa0CHF" in inbox.text
    assert "Assam loose tea" in inbox.text
    assert "€" not in inbox.text + inbox.html


def test_every_language_has_every_phrase_with_its_blanks():
    found = tomllib.loads(
        files("shopplug.phrases").joinpath("email.toml").read_text("utf-8")
    )
    shapes = [
        {
            (group, key): re.findall(r"\{\w+\}", text)
            for group, texts in found[language].items()
            for key, text in texts.items()
        }
        for language in LANGUAGES
    ]
    assert all(shape == shapes[0] for shape in shapes)


def test_shop_text_stays_text(teashop, reopen, inbox, send):
    shop = reopen(
        MAIL_FROM="hello@shop.example", SHOP_NAME="Tee, Thé\r\nBcc: x@y.example"
    )
    name = "<b>Mug</b>\n.\n{{ 7 * 7 }}"
    shop.upsert_products([Product("mug", name, url="javascript:go()", image="/m.png")])
    leave(shop, locale="no such\nlocale")
    send(shop)
    assert inbox.last["Bcc"] is None
    assert [a.addr_spec for a in inbox.last["From"].addresses] == ["hello@shop.example"]
    assert "&lt;b&gt;Mug&lt;/b&gt; . {{ 7 * 7 }}" in inbox.html
    assert "javascript:" not in inbox.html
    assert 'src="https://recs.shop.example/m.png"' in inbox.html


def test_a_huge_basket_of_long_names_stays_under_100_kb(teashop, inbox, send):
    url = "https://shop.example/?" + "a=1&" * 140
    teashop.upsert_products(
        Product(f"p{i}", "茶" * 900, price=1, url=url, image=url, available=i % 2 == 0)
        for i in range(400)
    )
    leave(teashop, lines=[f"p{i}" for i in range(300)])
    send()
    assert len(inbox.envelopes[0].content) < 100_000
    assert "More in your basket: 29" in inbox.text


def test_templates_and_phrases_can_be_replaced(teashop, inbox, send, tmp_path):
    (tmp_path / "reminder.css").write_text(".button { color: teal }")
    (tmp_path / "reminder.txt").write_text("Come back: {{ restore_url }}")
    teashop.configure(
        templates=tmp_path, phrases={"email.subject_first": "Hi from {shop}"}
    )
    leave(teashop)
    send()
    assert inbox.last["Subject"] == "Hi from Tea Shop"
    assert inbox.text.startswith("Come back: https://")
    assert "teal" in inbox.html


def test_a_broken_template_is_named_and_loses_no_reminder(
    teashop, clock, send, tmp_path
):
    (tmp_path / "reminder.html").write_text("{{ misspelt }}")
    teashop.configure(templates=tmp_path)
    leave(teashop)
    clock.advance(hours=2)
    with pytest.raises(SettingError, match=r"reminder\.html.*misspelt"):
        remind(teashop)
    teashop.configure(templates=None)
    send()


def test_a_preview_shows_the_next_email_before_it_is_due(teashop, send):
    leave(teashop)
    assert preview(teashop, 1).subject == "You left something at Tea Shop"
    send()
    assert preview(teashop, 1).subject == "Your basket at Tea Shop is still here"
    assert preview(teashop, 2) is None


@pytest.mark.parametrize(
    ("listed_now", "total"), [("10", "23.80"), ("8", "19.04"), ("11.90", "23.80")]
)
def test_a_price_starts_from_the_shops_and_follows_the_catalogue(
    teashop, inbox, clock, listed_now, total
):
    teashop.upsert_products([Product("mug", price=10)])
    leave(teashop, lines=[Line("mug", 2, price="11.90")], currency="EUR")
    teashop.upsert_products([Product("mug", price=listed_now)])
    clock.advance(hours=2)
    remind(teashop)
    assert f"Subtotal: €{total}" in inbox.text


def test_the_chosen_options_are_listed(teashop, inbox, clock):
    options = {"engraving": "<Zoë>", "attribute_pa_size": "small", "_key": "private"}
    leave(teashop, lines=[Line("apron", variant="apron-s", options=options)])
    clock.advance(hours=2)
    remind(teashop)
    assert "\n  Engraving: <Zoë>\n" in inbox.text.replace("\r", "")
    assert "Engraving: &lt;Zoë&gt;<" in inbox.html


def test_a_free_sample_alone_gets_no_email(teashop, clock):
    leave(teashop, lines=["mug", Line("tea", price=0)])
    teashop.upsert_products([Product("mug", available=False)])
    clock.advance(hours=2)
    assert remind(teashop).skipped == {"sold_out": 1}


@pytest.mark.parametrize(
    ("accent", "ink"), [("#036", "#ffffff"), ("FFD400", "#000000")]
)
def test_a_logo_an_accent_and_tags_need_no_template(teashop, inbox, clock, accent, ink):
    teashop.configure(logo_url="https://shop.example/logo.png", accent=accent)
    leave(teashop)
    clock.advance(hours=2)
    remind(teashop)
    assert 'src="https://shop.example/logo.png" alt="Tea Shop"' in inbox.html
    assert re.search(
        rf"background: ?{teashop.settings.accent}; ?color: ?{ink}", inbox.html
    )
    assert (
        "https://shop.example/p/mug?utm_source=shopplug&utm_medium=email" in inbox.text
    )


def test_a_shop_without_a_name_has_a_whole_subject(kitchen):
    leave(kitchen)
    assert preview(kitchen, 1).subject == "Still thinking it over?"


def test_a_lines_name_is_in_the_baskets_language(teashop, inbox, clock):
    teashop.upsert_products([Product("mug", translations={"de": {"name": "Becher"}})])
    leave(teashop, locale="de")
    clock.advance(hours=2)
    remind(teashop)
    assert "1 × Becher" in inbox.text


def test_a_variant_without_a_page_links_to_its_products(teashop, inbox, send):
    teashop.configure(product_url="https://shop.example/item/{id}")
    teashop.upsert_products([Product("hat", "Hat", variants=[Product("h-s", price=9)])])
    leave(teashop, lines=["h-s"])
    send()
    assert re.findall(r"/item/([\w-]+)", inbox.text) == ["hat"]
