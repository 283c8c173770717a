"""A whole shop with shopplug in it: variants, sign-in, reminders and restoring.

    export FLASK_APP=examples/flask_shop SHOPPLUG_SECRET=example
    flask shopplug tick  # learns the catalogue, and sends what is due
    flask run

Leave a basket with the box ticked, and run `tick` again after a minute. The reminder
is written to example-mail/.
"""

import secrets
from collections import Counter
from pathlib import Path

from flask import Flask, abort, redirect, render_template_string, request, session

from shopplug import Line, Product, Shop
from shopplug.flask import ShopPlug

SIZES = [
    Product("tea-100", price="5.00", options={"Size": "100 g"}),
    Product("tea-250", price="11.00", options={"Size": "250 g"}),
]
PRODUCTS = [
    Product("mug", "Blue stoneware mug", category="Mugs", price="9.50"),
    Product("red-mug", "Red stoneware mug", category="Mugs", price="9.50"),
    Product("pot", "Brown teapot", category="Teapots", price="24.00"),
    Product("iron-pot", "Cast iron teapot", category="Teapots", price="45.00"),
    Product("tea", "Assam loose tea", category="Tea", variants=SIZES),
]
#: What can go into a basket, each with the product that it belongs to.
FOR_SALE = {one.id: (one, p) for p in PRODUCTS for one in p.variants or [p]}
PAGE = """<!doctype html><title>{{ heading }}</title>
<body style="max-width: 50rem; margin: auto; font-family: sans-serif">
<form method="post" action="/sign-in"><a href="/">Shop</a> <a href="/basket">Basket</a>
  <input name="name" placeholder="Name" value="{{ session.customer }}">
  <button>Sign in</button></form>
<h1>{{ heading }}</h1>
{% for one in choices %}
<form method="post" action="/add/{{ one.id }}">
  <button>Add {{ one.options.Size }} for {{ one.price }}</button></form>
{% endfor %}
{% if lines %}
<form method="post" action="/checkout">
  <input type="email" name="email" placeholder="Email" value="{{ session.email }}">
  <label><input type="checkbox" name="remind"> Remind me of this basket</label>
  <button>Save</button> <button formaction="/order">Buy</button></form>
{% endif %}
{{ panel or shopplug_panel() }}"""


def visitor():
    return session.setdefault("visitor", secrets.token_hex(16))


def basket():
    found = []
    for id, quantity in session.get("basket", {}).items():
        chosen, product = FOR_SALE[id]
        variant = id if product.variants else None
        found.append(Line(product.id, quantity, variant, chosen.price))
    return found


def report_basket():
    """Its own id ties the basket to its checkout and its order."""
    basket_id = session.setdefault("basket_id", secrets.token_hex(16))
    return plug.hooks.on_basket(visitor(), basket(), basket_id=basket_id)


def restore(request, lines):
    """Top the basket up, so that following the link twice adds nothing."""
    saved = Counter({one.variant or one.product_id: one.quantity for one in lines})
    session["basket"] = Counter(session.get("basket")) | saved
    report_basket()
    return "/basket"


def send(email):
    """A real shop hands `email` to its own mailer here."""
    Path("example-mail").mkdir(exist_ok=True)
    Path("example-mail", f"{secrets.token_hex(4)}.eml").write_bytes(email.as_bytes())


shop = Shop("example-shop.db")
shop.configure(
    shop_name="The tea shop",
    currency="EUR",
    product_url="/product/{id}",
    add_url="/add/{id}",
    shop_url="http://127.0.0.1:5000",
    public_url="http://127.0.0.1:5000",
    mail_from="tea@example.com",
    postal_address="1 Example Street",
    remind_after="1m",
)
app = Flask(__name__)
app.secret_key = secrets.token_hex()
plug = ShopPlug(
    app,
    shop,
    visitor=lambda request: session.get("visitor"),
    customer=lambda request: session.get("customer"),
    restore=restore,
    catalogue=lambda: PRODUCTS,
    send=send,
)


def page(heading, panel=None, choices=(), lines=()):
    return render_template_string(PAGE, **locals())


@app.get("/")
def home():
    return page("The tea shop")


@app.get("/product/<id>")
def product(id):
    found = next((one for one in PRODUCTS if one.id == id), None) or abort(404)
    panel = plug.hooks.on_product_page(visitor(), id)
    return page(found.name, panel, choices=found.variants or [found])


@app.post("/add/<id>")
def add(id):
    FOR_SALE.get(id) or abort(404)
    session["basket"] = Counter(session.get("basket")) + Counter([id])
    return redirect("/basket")


@app.get("/basket")
def show_basket():
    held = ", ".join(f"{n} × {id}" for id, n in session.get("basket", {}).items())
    return page(f"Basket: {held or 'empty'}", report_basket(), lines=basket())


@app.post("/sign-in")
def sign_in():
    """A real shop asks for a password."""
    session["customer"] = request.form["name"]
    return redirect("/basket")


@app.post("/checkout")
def checkout():
    email = session["email"] = request.form["email"]
    agreed, basket_id = "remind" in request.form, session.get("basket_id")
    plug.hooks.on_checkout(visitor(), email, agreed, basket_id=basket_id)
    return redirect("/basket")


@app.post("/order")
def order():
    number, email = secrets.token_hex(4), request.form.get("email")
    basket_id = session.pop("basket_id", None)
    plug.hooks.on_order(visitor(), number, basket(), email=email, basket_id=basket_id)
    session.pop("basket", None)
    return page("Thank you")
