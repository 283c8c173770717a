"""The set-up page."""

from flask import Response, request

from shopplug.doctor.setup import steps
from shopplug.errors import SettingError
from shopplug.hooks.shopify import PRODUCT_PANEL
from shopplug.hooks.shopify.webhooks import NEEDED
from shopplug.hooks.woocommerce.connection import connection_code, plugin_zip
from shopplug.web.admin.pages import page
from shopplug.web.site import base_path, current_shop, current_site
from shopplug.widget.assets import script_tags

_PLATFORMS = {
    "shopify": "Shopify",
    "woocommerce": "WooCommerce",
    "flask": "Flask",
    "django": "Django",
    "oscar": "Oscar",
    "other": "Anything else",
}


def setup() -> Response:
    shop, code, error = current_shop(), None, None
    settings = shop.settings
    # Until PUBLIC_URL is set, the address of this page is the only one known.
    here = request.host_url.rstrip("/") + base_path()
    url = settings.endpoints_url if settings.public_url else here
    try:
        code = settings.platform == "woocommerce" and connection_code(settings)
    except SettingError as trouble:
        error = str(trouble)
    return page(
        "setup",
        steps=steps(shop, settings, bool(current_site().send)),
        platform=settings.platform,
        code=code,
        product_panel=PRODUCT_PANEL,
        error=error,
        platforms=_PLATFORMS,
        has_origin=bool(settings.shop_url or settings.origins),
        url=url,
        topics=NEEDED.values(),
        tags=script_tags(url),
    )


def plugin() -> Response:
    return Response(plugin_zip(current_shop().settings), mimetype="application/zip")
