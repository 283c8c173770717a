import pytest
from admin.merchant import ADMIN, PASSWORD, Merchant, password  # noqa: F401
from flask import Flask

from shopplug import Shop
from shopplug.flask import ShopPlug
from shopplug.web import blueprint

mounted = Flask(__name__)
mounted.register_blueprint(blueprint)
GUARDED = [
    (rule.rule.replace("<basket>", "1"), method)
    for rule in mounted.url_map.iter_rules()
    for method in sorted(rule.methods & {"GET", "POST"})
    if ".admin." in rule.endpoint and not rule.rule.endswith(("/login", "filename>"))
]


def test_the_dashboard_is_off_until_it_has_a_password(shop, monkeypatch):
    monkeypatch.delenv("SHOPPLUG_ADMIN_PASSWORD")
    merchant = Merchant(Shop(shop.path))
    for response in merchant.get(""), merchant.client.post(f"{ADMIN}/login"):
        assert response.status_code == 404
        assert "SHOPPLUG_ADMIN_PASSWORD" in response.text


def test_every_address_sends_a_stranger_to_the_login(shop):
    stranger = Merchant(shop)
    for path, method in GUARDED:
        form = {"csrf": stranger.token(), "train": "1"}
        response = stranger.client.open(f"/shopplug{path}", method=method, data=form)
        assert response.location.partition("?")[0] == f"{ADMIN}/login"


def test_every_change_needs_this_browsers_token(shop):
    merchant, other = Merchant(shop).logs_in(), Merchant(shop).logs_in()
    for path in [path for path, method in GUARDED if method == "POST"] + [
        "/admin/login"
    ]:
        page = path.removeprefix("/admin")
        for token in "", "é", other.token():
            assert merchant.posts(page, csrf=token).status_code == 403
        assert merchant.posts(page, {"Sec-Fetch-Site": "same-site"}).status_code == 403


def test_wrong_passwords_are_counted_across_workers(shop, clock):
    for _ in range(5):
        worker = Merchant(Shop(shop.path, clock=clock))
        assert "not the password" in worker.posts("/login", password="ünsure").text
    refused = Merchant(shop).posts("/login", password=PASSWORD)
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "900")
    Merchant(shop, address="192.0.2.2").logs_in()
    clock.advance(seconds=901)
    Merchant(shop).logs_in()


def test_guesses_from_many_addresses_are_limited_too(shop):
    merchant = Merchant(shop).logs_in()
    guesser = Merchant(shop)
    for n in range(101):
        guesser.client.environ_base["REMOTE_ADDR"] = f"198.51.100.{n}"
        response = guesser.posts("/login", password="guess")
    assert response.status_code == 429
    assert merchant.get("").status_code == 200


@pytest.mark.parametrize("ending", ["logout", "time", "new password"])
def test_a_login_works_in_any_worker_until_it_ends(shop, clock, monkeypatch, ending):
    merchant = Merchant(shop).logs_in()
    cookie = merchant.client.get_cookie("shopplug_login", path=ADMIN)
    assert cookie.http_only

    def status_elsewhere():
        worker = Merchant(Shop(shop.path, clock=clock))
        worker.client.set_cookie(cookie.key, cookie.value)
        return worker.get("").status_code

    assert status_elsewhere() == 200
    if ending == "logout":
        merchant.posts("/logout")
    elif ending == "time":
        clock.advance(hours=13)
    else:
        monkeypatch.setenv("SHOPPLUG_ADMIN_PASSWORD", "another")
    assert status_elsewhere() == 303


def test_the_hosts_own_check_takes_the_place_of_the_password(shop):
    app, staff = Flask(__name__), []
    ShopPlug(app, shop, is_admin=lambda request: bool(staff))
    merchant = Merchant(app=app)
    assert merchant.get("/login", follow_redirects=True).status_code == 403
    staff.append("on duty")
    assert "Log out" not in merchant.reads("")
    assert (
        merchant.posts("/experiments", csrf="", a="none", b="blend").status_code == 403
    )
    merchant.posts("/experiments", a="none", b="blend")
    assert shop.experiment


def test_pages_are_never_cached_framed_or_scripted(shop):
    merchant = Merchant(shop)
    for response in (
        merchant.get("/login"),
        merchant.logs_in().get(""),
        merchant.get("/product"),
    ):
        policy = response.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert response.headers["Cache-Control"] == "no-store"


def test_an_oversized_form_is_refused(shop):
    assert Merchant(shop).posts("/login", password="x" * 70_000).status_code == 413


def test_strangers_behind_the_proxy_lock_nobody_else_out(shop):
    def log_in(forwarded, given):
        headers = {"X-Forwarded-For": forwarded}
        visitor = Merchant(shop, address="127.0.0.1")
        return visitor.posts("/login", headers, password=given).status_code

    # What the client itself wrote in the header comes first, and is not believed.
    tries = [log_in(f"192.0.2.{n}, 203.0.113.9, 10.0.0.2", "guess") for n in range(6)]
    assert tries == [400] * 5 + [429]
    assert log_in("203.0.113.10", PASSWORD) == 200


def test_a_browser_that_has_logged_in_before_cannot_be_locked_out(shop, monkeypatch):
    monkeypatch.setattr(shop.logins, "ALL_TRIES", 5)
    merchant, guesser = Merchant(shop).logs_in(), Merchant(shop)
    merchant.posts("/logout")
    guesser.client.set_cookie("shopplug_known", "1.forged", path=ADMIN)
    tries = [guesser.posts("/login", password="guess").status_code for _ in range(6)]
    assert tries[-1] == 429
    merchant.logs_in()


def test_logging_out_from_the_tab_of_an_earlier_login_logs_out(shop):
    merchant = Merchant(shop).logs_in()
    old_tab = merchant.token()
    merchant.posts("/logout")
    merchant.logs_in()
    assert merchant.posts("/experiments", csrf=old_tab).status_code == 403
    merchant.posts("/logout", csrf=old_tab)
    assert merchant.get("").status_code == 303


def test_logging_in_leads_to_the_page_that_was_asked_for_and_no_other_site(shop):
    merchant = Merchant(shop)
    login = merchant.get("/products?q=blue+mug").location.removeprefix(ADMIN)
    assert 'value="blue mug"' in merchant.posts(login, password=PASSWORD).text
    for elsewhere in ("//other.example", "https://other.example", f"{ADMIN}/../../x"):
        assert (
            merchant.get("/login", query_string={"next": elsewhere}).location == ADMIN
        )
