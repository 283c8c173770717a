"""A whole shop with shopplug in it. Run: flask --app examples/flask_shop run"""

import secrets

from flask import Flask, abort, redirect, render_template_string, session

from shopplug import Line, Product, Shop
from shopplug.flask import ShopPlug
from shopplug.hooks import Hooks

PRODUCTS = [
    Product("mug", "Blue stoneware mug", category="Mugs", price="9.50"),
    Product("red-mug", "Red stoneware mug", category="Mugs", price="9.50"),
    Product("pot", "Brown teapot", category="Teapots", price="24.00"),
    Product("iron-pot", "Cast iron teapot", category="Teapots", price="45.00"),
    Product("tea", "Assam loose tea", category="Tea", price="5.00"),
]
PAGE = """<!doctype html><title>{{ heading }}</title>
<body style="max-width: 50rem; margin: auto; font-family: sans-serif">
<h1>{{ heading }}</h1>
{% if action %}
<form method="post" action="{{ action }}"><button>{{ button }}</button></form>
{% endif %}
{{ panel or shopplug_panel() }}"""

shop = Shop("example-shop.db")
shop.configure(currency="EUR", product_url="/product/{id}", add_url="/add/{id}")
shop.sync_products(PRODUCTS)
shop.train()  # A real shop leaves this to `shopplug tick`.
hooks = Hooks(shop)

app = Flask(__name__)
app.secret_key = secrets.token_hex()
ShopPlug(app, shop, visitor=lambda request: session.get("visitor"))


def visitor():
    return session.setdefault("visitor", secrets.token_hex(16))


def page(heading, panel=None, action=None, button=None):
    return render_template_string(PAGE, **locals())


@app.get("/")
def home():
    return page("The tea shop")


@app.get("/product/<id>")
def product(id):
    found = shop.product(id) or abort(404)
    panel = hooks.on_product_page(visitor(), id)
    return page(found.name, panel, f"/add/{id}", "Add to basket")


@app.post("/add/<id>")
def add(id):
    shop.product(id) or abort(404)
    session["basket"] = [*session.get("basket", []), id]
    hooks.on_basket_add(visitor(), id)
    return redirect("/basket")


@app.get("/basket")
def basket():
    ids = session.get("basket", [])
    return page(
        f"Basket: {', '.join(ids)}", hooks.on_basket(visitor(), ids), "/order", "Buy"
    )


@app.post("/order")
def order():
    lines = [Line(id, price=shop.product(id).price) for id in session.pop("basket", [])]
    hooks.on_order(visitor(), secrets.token_hex(4), lines)
    return page("Thank you")
