import pytest

from shopplug import Shop, ShopPlugError
from shopplug.store.writes import controls


def test_settings_are_stored_and_the_environment_overrides_them(shop, monkeypatch):
    shop.configure(REMIND_AFTER="2h, 30m", locale="de-DE")
    assert Shop(shop.path).settings.remind_after == (1800, 7200)
    monkeypatch.setenv("SHOPPLUG_LOCALE", "fr")
    assert Shop(shop.path).settings.locale == "fr"
    shop.configure(remind_after=None)
    assert shop.settings.remind_after == (3600, 86400)


def test_reasons_follow_the_shops_language_and_its_overrides(kitchen):
    english = kitchen.recommend("mug")[0].reason
    kitchen.configure(locale="de")
    assert kitchen.recommend("mug")[0].reason != english
    kitchen.configure(phrases={"de.reason.bought_together": "Passt zu {product} {0}"})
    assert kitchen.recommend("mug")[0].reason == "Passt zu Blue stoneware mug {0}"


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("secret", "hunter2", "environment"),
        ("colour", "red", "no setting"),
        ("remind_after", "soon", "a number and a unit"),
        ("shop_url", "shop.example", "whole address"),
        ("diversity", "nan", "from 0 to 1"),
        ("timezone", "Mars/Olympus", "time zone"),
        ("locale", "klingon", "locale such as"),
        ("currency", "xyz", "currency's code"),
        ("mail_from", "bob", "an address such as"),
        ("mail_from", "Bob <bob@>", "an address such as"),
    ],
)
def test_a_bad_setting_is_refused_and_nothing_is_stored(shop, name, value, said):
    with pytest.raises(ShopPlugError, match=said):
        shop.configure(shop_name="Changed", **{name: value})
    assert shop.settings.shop_name == ""


def test_a_shop_opens_with_stored_values_that_would_now_be_refused(shop):
    with shop.store.write() as db:
        controls.save_settings(db, {"CURRENCY": "XYZ", "MAIL_FROM": "bob"})
    again = Shop(shop.path)
    again.configure(shop_name="Teas")
    assert (again.settings.currency, again.settings.mail_from) == ("XYZ", "bob")
