"""The app in a project without Oscar, and the endpoints as Django mounts them."""

import asyncio
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from browsing import live
from oscar_site import product
from stores import Webhooks, rows, shopify_product

from shopplug import Shop

VIEWS = """
from django.http import HttpResponse
from django.template import engines
from django.urls import include, path
from shopplug.django import get_hooks, visitor_of

def page(request):
    get_hooks().on_product_page(visitor_of(request), "mug")
    text = "{% load shopplug %}{% shopplug_panel 'mug' 1 title='<Hi>' %}"
    text += "{% shopplug_basket_panel ids %}{% shopplug_panel 'mug' layout='no' %}"
    return HttpResponse(engines["django"].from_string(text).render({"ids": ["mug"]}))

urlpatterns = [path("", page), path("shopplug/", include("shopplug.django.urls"))]
"""
VISIT = """
import json, sys
from django.test import Client
client = Client(headers={"host": "localhost"})
guest = client.get("/")
client.cookies["shopplug_visitor"] = "sp_" + "a" * 32
known = client.get("/")
print(json.dumps({
    "page": guest.content.decode(), "cookies": list(guest.cookies),
    "cache": [one.get("Cache-Control") for one in (guest, known)],
    "oscar": "oscar" in sys.modules,
}))
"""


OWN_TESTS = """
from django.test import SimpleTestCase
from shopplug import Product
from shopplug.django import get_shop

SHOP = get_shop()

class Stock(SimpleTestCase):
    def test_stock(self):
        SHOP.upsert_products([Product("sample")])
        assert [one.id for one in get_shop().products()] == ["sample"]
"""


@pytest.fixture
def run(tmp_path):
    """Runs Python in a new project, set up as `init` says, with three products."""

    def run(*args):
        env = os.environ | {"DJANGO_SETTINGS_MODULE": "site1.settings"}
        done = subprocess.run(
            [sys.executable, *args],
            cwd=tmp_path,
            env=None if "startproject" in args else env,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("-m", "django", "startproject", "site1", ".")
    pasted = re.findall(
        r"(?m)^    ([A-Z_]+ \+?= .*)", run("-m", "shopplug", "init", "django")
    )
    with open(tmp_path / "site1/settings.py", "a") as settings:
        settings.write("\n".join(pasted))
    (tmp_path / "site1/urls.py").write_text(VIEWS)
    (tmp_path / "products.csv").write_text("id,name\nmug,Mug\ncup,<Cup>\ntea,Tea\n")
    run("manage.py", "shopplug", "import", "products.csv")
    return run


def test_a_projects_own_tests_leave_its_real_shop_alone(run, tmp_path):
    (tmp_path / "test_stock.py").write_text(OWN_TESTS)
    run("manage.py", "test")
    assert [p.id for p in Shop(tmp_path / "shop.db").products()] == [
        "cup",
        "mug",
        "tea",
    ]


def test_links_in_emails_follow_where_the_urls_are_included(run, tmp_path):
    (tmp_path / "site1/urls.py").write_text(VIEWS.replace('"shopplug/"', '"recs/"'))
    run("manage.py", "shopplug", "settings", "PUBLIC_URL=https://tea.example")
    assert (
        Shop(tmp_path / "shop.db").settings.endpoints_url == "https://tea.example/recs"
    )


def test_a_new_project_follows_what_init_prints(run, tmp_path):
    run("manage.py", "shopplug", "train")
    seen = json.loads(run("manage.py", "shell", "-c", VISIT).splitlines()[-1])
    assert sorted(re.findall(r'data-product="(\w+)"', seen["page"])) == ["cup", "tea"]
    assert "&lt;Cup&gt;" in seen["page"]
    assert "&lt;Hi&gt;" in seen["page"]
    assert (seen["cookies"], seen["cache"], seen["oscar"]) == (
        [],
        [None, "private"],
        False,
    )
    assert rows(Shop(tmp_path / "shop.db"), "select count(*) from events") == [(2,)]


CACHED = """
from django.http import HttpResponse
from django.template import engines
from django.urls import path
from django.views.decorators.cache import cache_page
from django.views.decorators.gzip import gzip_page

TAG = "{% shopplug_panel kind='buy_again' %}"

def template(text):
    return engines["django"].from_string("{% load shopplug cache %}" + text)

def view(text):
    page = template(text)
    return lambda request: HttpResponse(page.render({"tag": template(TAG)}, request))

def home_made(request, kept={}):
    if not kept:
        kept["page"] = view(TAG)(request)
    return kept["page"]

urlpatterns = [
    path("page", cache_page(600)(view(TAG))),
    path("part", view("{% cache 600 part %}" + TAG + "{% endcache %}")),
    path("include", view("{% cache 600 other %}{% include tag %}{% endcache %}")),
    path("own", home_made),
    path("zipped", gzip_page(view(TAG + " " * 500))),
]
"""
TWO_VISITS = """
import gzip
from django.contrib.auth.models import User
from django.test import Client
from shopplug.django import get_hooks
ann, stranger = (Client(headers={"host": "localhost"}) for _ in "ab")
ann.force_login(user := User.objects.create(username="ann"))
get_hooks().on_order(None, "1", ["tea"], customer=user.pk)
for path in ("/page", "/part", "/include", "/own"):
    print([b"Tea" in one.get(path).content for one in (ann, stranger)])
zipped = [x.get("/zipped", HTTP_ACCEPT_ENCODING="gzip") for x in (ann, stranger)]
print([b"Tea" in gzip.decompress(one.content) for one in zipped])
"""


def test_djangos_caches_keep_nobodys_orders_for_others(run, tmp_path):
    (tmp_path / "site1/urls.py").write_text(CACHED)
    run("manage.py", "migrate")
    said = run("manage.py", "shell", "-c", TWO_VISITS)
    assert said.splitlines()[-5:] == ["[True, False]"] * 5


def test_flask_and_the_command_line_do_without_django():
    code = (
        "import sys, shopplug.flask, shopplug.jobs, shopplug.hooks.sync;"
        "sys.exit('django' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_signed_bodies_pass_djangos_csrf_check_untouched(oscar, shop):
    from django.core.handlers.wsgi import WSGIHandler

    with live(WSGIHandler()) as url:
        send = Webhooks(url, "shopify")
        assert send("products/create", shopify_product("théière")) == 200
        assert send("products/create", shopify_product("jug"), secret="no") == 401
    assert shop.product("théière")


def test_the_endpoints_answer_under_asgi(oscar, shop):
    from django.test import AsyncClient

    view = {"events": [{"type": "view", "product": "mug"}]}
    post = AsyncClient().post("/shopplug/events", view, content_type="application/json")
    # Playwright leaves a running loop in the main thread.
    with ThreadPoolExecutor() as pool:
        assert pool.submit(asyncio.run, post).result().status_code == 204
    assert rows(shop, "select product_id from events") == [("mug",)]


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("get", "panel?product=mug", 200),
        ("head", "widget.js", 200),
        ("put", "panel", 405),
        ("get", "restore/ж", 404),
        ("get", "panel?product=mug&count=many", 400),
    ],
)
def test_each_answer_keeps_its_status(oscar, method, path, status):
    assert getattr(oscar.client, method)(f"/shopplug/{path}").status_code == status


def test_the_dashboards_password_and_cookie_work_through_django(oscar, monkeypatch):
    from django.test import override_settings

    monkeypatch.setenv("SHOPPLUG_ADMIN_PASSWORD", "a long password")
    with override_settings(SHOPPLUG_STAFF_DASHBOARD=False):
        form = oscar.client.get("/shopplug/admin", follow=True)
        fields = dict(
            re.findall(
                r'type="hidden" name="(\w+)" value="([^"]*)"', form.content.decode()
            )
        )
        oscar.post(form.request["PATH_INFO"], password="a long password", **fields)
        assert 'type="password"' not in oscar.get("/shopplug/admin")


def test_the_picker_adds_a_variant_to_oscars_basket(oscar, shop):
    from django.template import engines

    shop.configure(add_url="/basket/add/{id}/")
    tag = "{% load shopplug %}{% shopplug_panel n=48 %}"
    html = engines["django"].from_string(tag).render()
    action, variant = re.search(
        r'action="([^"]+)"[^>]* data-variant="(\d+)"', html
    ).groups()
    oscar.post(action, quantity=1)
    assert [str(line.product.pk) for line in oscar.basket.all_lines()] == [variant]


def test_a_cards_button_adds_to_oscars_basket(oscar, shop):
    from django.test import Client

    shop.configure(add_url="/basket/add/{id}/")
    oscar.client = Client(enforce_csrf_checks=True)
    action, form = re.search(
        r'(?s)action="([^"]+)" data-cart-id(.*?)</form>', oscar.view("pot")
    ).groups()
    oscar.post(action, **dict(re.findall(r'name="(\w+)" value="([^"]*)"', form)))
    assert [line.product for line in oscar.basket.all_lines()] == [product("strainer")]
