"""The set-up page."""

from flask import Response

from shopplug.doctor.setup import steps
from shopplug.errors import SettingError
from shopplug.hooks.shopify import PRODUCT_PANEL
from shopplug.hooks.shopify.webhooks import NEEDED
from shopplug.hooks.woocommerce.connection import PLUGIN, connection_code, plugin_zip
from shopplug.web.admin.pages import blueprint, page
from shopplug.web.site import current_shop, current_site
from shopplug.widget.assets import script_tags


@blueprint.get("/setup")
def setup() -> Response:
    shop, code, error = current_shop(), None, None
    settings = shop.settings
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
        url=settings.endpoints_url,
        topics=NEEDED.values(),
        tags=script_tags(settings.endpoints_url),
    )


@blueprint.get(f"/setup/{PLUGIN}")
def plugin() -> Response:
    return Response(plugin_zip(current_shop().settings), mimetype="application/zip")
