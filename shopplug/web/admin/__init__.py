"""The merchant's dashboard: server-rendered, with no script and no outside assets."""

# Each adds its pages to the blueprint.
from shopplug.web.admin import (  # noqa: F401
    customers,
    data,
    experiments,
    guard,
    merchandising,
    opportunities,
    overview,
    products,
    reminders,
    settings,
    setup,
)
from shopplug.web.admin.pages import blueprint

__all__ = ["blueprint"]
