from typing import Any

from django.apps import AppConfig
from django.conf import settings
from django.core import checks

from shopplug.django.site import base_path, get_hooks, has_oscar, real_path

_MIDDLEWARE = "shopplug.django.middleware.ShopPlugMiddleware"


class ShopPlugConfig(AppConfig):
    name = "shopplug.django"
    label = "shopplug"

    def ready(self) -> None:
        real_path()
        checks.register(_check_setup)
        if has_oscar():
            from shopplug.hooks.oscar import changes

            changes.connect(get_hooks)


def _check_setup(**_: Any) -> list[checks.Warning]:
    found = []
    if _MIDDLEWARE not in settings.MIDDLEWARE:
        advice = f'Add "{_MIDDLEWARE}" at the end of MIDDLEWARE.'
        found.append(checks.Warning(advice, id="shopplug.W001"))
    if base_path() is None:
        advice = (
            'Add path("shopplug/", include("shopplug.django.urls")) to urlpatterns.'
        )
        found.append(checks.Warning(advice, id="shopplug.W002"))
    return found
