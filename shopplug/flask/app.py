"""The application behind `shopplug serve`."""

from flask import Flask, render_template, request
from markupsafe import Markup

from shopplug.flask.extension import ShopPlug
from shopplug.shop import Shop
from shopplug.widget import markup
from shopplug.widget.ask import Ask, Look


def create_app(shop: Shop) -> Flask:
    """The endpoints under /shopplug, and a page at / that says how to use them."""
    app = Flask(__name__, static_folder=None)
    ShopPlug(app, shop)

    def preview(product_id: str) -> Markup:
        # Not the tag, which would count the merchant's look as a shopper's.
        cards, ask = shop.recommend(product_id, 4), Ask(product_id)
        html = markup.section(cards, ask, Look(), shop.settings, None, {})
        return Markup(markup.style(None) + html)

    @app.get("/")
    def index() -> str:
        root = shop.settings.public_url or request.url_root.rstrip("/")
        return render_template(
            "serve.html",
            preview=preview,
            root=root,
            settings=shop.settings,
            trained=shop.model_path.exists(),
            first=shop.recommend(n=1),
        )

    return app
