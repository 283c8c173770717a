"""The application behind `shopplug serve`."""

from flask import Flask, render_template, request
from markupsafe import Markup

from shopplug import web
from shopplug.flask.extension import ShopPlug
from shopplug.shop import Shop
from shopplug.widget import assets
from shopplug.widget.markup import Presentation
from shopplug.widget.query import query_for


def create_app(shop: Shop) -> Flask:
    """The endpoints under /shopplug, and a page at / that says how to use them."""
    app = Flask(__name__, static_folder=None)
    prefix = shop.settings.url_prefix
    plug = ShopPlug(app, shop, url_prefix=prefix)
    if prefix != "/shopplug":
        # Emails lead to the prefix that the shop's own application chose.
        app.register_blueprint(web.blueprint, url_prefix="/shopplug", name="default")

    def preview(product_id: str) -> Markup:
        # Not the tag, which would count the merchant's look as a shopper's.
        html = plug.hooks.builder.section(query_for(product_id, 4), Presentation())
        return Markup(assets.style_tag(None) + html)

    @app.get("/")
    def index() -> str:
        root = shop.settings.public_url.removesuffix(
            "/shopplug"
        ) or request.url_root.rstrip("/")
        return render_template(
            "serve.html",
            preview=preview,
            snippet=assets.script_tags(f"{root}/shopplug"),
            settings=shop.settings,
            trained=shop.model_path.exists(),
            first=shop.recommend(n=1),
        )

    return app
