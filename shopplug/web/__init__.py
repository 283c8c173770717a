"""The endpoints, as one Flask blueprint with a child for each part.

`url_for("shopplug.panels.script")` is the widget, and `shopplug.admin.overview` the
dashboard.
"""

from flask import Flask

from shopplug.web.routes import PARTS, blueprint
from shopplug.web.site import Site

__all__ = ["PARTS", "blueprint", "mount"]


def mount(app: Flask, site: Site, prefix: str) -> None:
    app.extensions["shopplug"] = site
    app.register_blueprint(blueprint, url_prefix=prefix)
