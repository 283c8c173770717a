"""The demo's pages. They reach shopplug as any Flask shop does: by hooks and tags."""

import secrets
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from flask import (
    Blueprint,
    Flask,
    abort,
    current_app,
    flash,
    redirect,
    render_template,
    request,
    session,
    url_for,
)
from flask.typing import ResponseReturnValue as Answer
from werkzeug import Request
from werkzeug.exceptions import NotFound
from werkzeug.local import LocalProxy

from shopplug import Line, Product, Shop
from shopplug.demo.basket import MAX_LINES, Basket, choose
from shopplug.demo.costumes import costumes
from shopplug.demo.inbox import Inbox
from shopplug.evaluation.report import is_simulated
from shopplug.flask import ShopPlug
from shopplug.hooks import Hooks
from shopplug.reminders import remind, restored_address, survey
from shopplug.store import customers
from shopplug.values import as_address
from shopplug.widget import display
from shopplug.widget.cards import CardMaker, variant_label

_PER_PAGE, _AISLES = 24, 12

pages = Blueprint("pages", __name__)
hooks: Hooks = LocalProxy(lambda: current_app.extensions["shopplug"].hooks)  # type: ignore[assignment]


def create_app(shop: Shop, folder: Path) -> Flask:
    """`folder` holds the inbox. The dashboard is open, so serve on loopback only."""
    app = Flask(__name__)
    products = [product for product in shop.products() if not product.hidden]
    products.sort(key=lambda product: (product.name or product.id).casefold())
    sample = is_simulated(shop)
    aisles = Counter(product.category for product in products)
    app.config.update(
        SECRET_KEY=secrets.token_hex(),
        SESSION_COOKIE_NAME="shopplug_demo",
        SESSION_COOKIE_SAMESITE="Lax",
        TRUSTED_HOSTS=["127.0.0.1", "localhost"],
        SAMPLE=sample,
        PRODUCTS=products,
        PICTURED=any(product.image for product in products),
        AISLES=[name for name, _ in aisles.most_common(_AISLES) if name],
        REGULAR=_regular(shop),
        INBOX=Inbox(folder),
    )
    app.register_blueprint(pages)
    ShopPlug(
        app,
        shop,
        visitor=lambda request: session.get("visitor"),
        customer=lambda request: session.get("customer"),
        restore=restore,
        is_admin=lambda request: True,
    )
    return app


def _regular(shop: Shop) -> str | None:
    with shop.store.read() as db:
        return customers.most_frequent(db)


def visitor() -> str:
    """If an experiment has the blend as an arm, a person trying the demo gets that."""
    while "visitor" not in session:
        drawn, test = secrets.token_hex(16), hooks.shop.experiment
        if not test or "blend" not in (test.a, test.b) or test.arm(drawn) == "blend":
            session["visitor"] = drawn
    return session["visitor"]


def page(name: str, **values: Any) -> str:
    settings = hooks.shop.settings

    def price(product: Product, amount: Decimal | None) -> str:
        currency = product.currency or settings.currency
        return display.money(amount, currency, settings.locale)

    visitor()
    return render_template(
        f"{name}.html",
        shop_name=settings.shop_name,
        basket=Basket(hooks.shop),
        price=price,
        card=CardMaker(settings, None).card,
        variant_label=variant_label,
        image_url=lambda product: display.image_url(product, settings),
        **values,
    )


def asked_product() -> Product:
    some_id = request.values.get("id", "").strip()
    return (some_id and hooks.shop.product(some_id)) or abort(404)


@pages.get("/")
def browse() -> str:
    words, aisle = request.args.get("q", "").casefold().split(), request.args.get("in")
    found = [
        p
        for p in current_app.config["PRODUCTS"]
        if (not aisle or p.category == aisle)
        and all(
            word in f"{p.id} {p.name} {p.brand} {p.category} {p.keywords}".casefold()
            for word in words
        )
    ]
    last = max(-(-len(found) // _PER_PAGE), 1)
    number = min(max(request.args.get("page", 1, int), 1), last)
    shown = found[(number - 1) * _PER_PAGE : number * _PER_PAGE]
    return page("browse", products=shown, count=len(found), number=number, last=last)


@pages.post("/account")
def account() -> Answer:
    """Signs in without a password as a returning customer, or out again."""
    signing_in = not session.get("customer")
    session["customer"] = current_app.config["REGULAR"] if signing_in else None
    hooks.on_sign_in(visitor(), session["customer"])
    return redirect(url_for(".browse"))


@pages.get("/product")
def product() -> str:
    found = asked_product()
    panel = hooks.on_product_page(visitor(), found.id, n=6)
    return page("product", product=found, panel=panel)


@pages.post("/basket/add")
def add() -> Answer:
    found, held = asked_product(), Basket(hooks.shop)
    chosen = choose(found, request.values["id"])
    # A card's button asks for JSON, and the shopper stays on the page.
    stays = request.accept_mimetypes.best == "application/json"
    if not (chosen and chosen.available):
        if stays:
            abort(409)
        flash("Choose one that is in stock.")
        return redirect(url_for(".product", id=found.id))
    held.set(chosen.id, held.quantity(chosen.id) + 1)
    if not held.quantity(chosen.id):
        if stays:
            abort(409)
        flash(f"The demo's basket holds {MAX_LINES} different products.")
    hooks.on_basket(visitor(), held.lines)
    return {} if stays else redirect(url_for(".basket"))


@pages.post("/basket")
def change() -> Answer:
    found, held = asked_product(), Basket(hooks.shop)
    if held.quantity(request.values["id"]):
        held.set(request.values["id"], request.form.get("quantity", 0, int))
    hooks.on_basket(visitor(), held.lines)
    gone = all(row.product.id != found.id for row in held.rows)
    return redirect(url_for(".basket", removed=found.id if gone else None))


@pages.get("/basket")
def basket() -> str:
    return page("basket")


@pages.get("/checkout")
def checkout() -> Answer:
    session["email"] = session.get("email") or restored_address(hooks.shop, visitor())
    return page("checkout") if Basket(hooks.shop).rows else redirect(url_for(".basket"))


@pages.post("/checkout")
def finish() -> Answer:
    """The page also posts here as the shopper types, before any button is pressed."""
    held, email = Basket(hooks.shop), as_address(request.form.get("email"))
    session["email"], session["consent"] = email, "consent" in request.form
    hooks.on_checkout(visitor(), email or "", session["consent"])
    action = request.form.get("action")
    if action is None:
        return "", 204
    if not held.rows:
        return redirect(url_for(".basket"))
    if not email:
        flash("Write an email address, such as you@example.com.")
        return redirect(url_for(".checkout"))
    if action == "leave":
        return redirect(url_for(".inbox"))
    number = f"DEMO-{secrets.token_hex(3).upper()}"
    currency = held.rows[0].product.currency or hooks.shop.settings.currency
    hooks.on_order(visitor(), number, held.lines, held.total, email, currency=currency)
    session["order"] = number, [row.product.id for row in held.rows]
    del session["basket"]
    return redirect(url_for(".thanks"))


@pages.get("/thanks")
def thanks() -> Answer:
    return page("thanks") if "order" in session else redirect(url_for(".browse"))


@pages.get("/inbox")
def inbox() -> str:
    # A real shop leaves this to `shopplug tick`.
    box: Inbox = current_app.config["INBOX"]
    remind(hooks.shop, send=box.receive)
    own = [one for one in survey(hooks.shop) if one.basket.visitor == visitor()]
    return page("inbox", emails=box.latest(), verdict=own[-1] if own else None)


def restore(_: Request, lines: Sequence[Line]) -> str:
    held = Basket(hooks.shop)
    held.restore(lines)
    hooks.on_basket(visitor(), held.lines)
    flash("The saved products that are in stock are back in your basket.")
    return url_for("pages.basket")


@pages.get("/pictures/<id>.svg")
def picture(id: str) -> Answer:
    svg = render_template("picture.svg", costume=costumes().get(id) or abort(404))
    return svg, {"Content-Type": "image/svg+xml", "Cache-Control": "max-age=3600"}


@pages.errorhandler(NotFound)
def missing(_: NotFound) -> Answer:
    return page("missing"), 404
