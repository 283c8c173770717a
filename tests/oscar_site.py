"""examples/oscar_shop, running in the tests' own process, and a shopper in it."""

import os
import runpy
import sys
import warnings
from pathlib import Path
from unittest.mock import patch

EXAMPLE = Path(__file__).parents[1] / "examples/oscar_shop"


def start(folder):
    """Set Django up, which a process can do once, and stock the shop."""
    import django
    from django.conf import settings
    from django.core.management import call_command
    from django.db.backends.signals import connection_created

    with patch.dict(os.environ, OSCAR_SHOP_DATA=str(folder)):
        example = runpy.run_path(str(EXAMPLE / "settings.py"))
    example |= {
        "ALLOWED_HOSTS": ["*"],
        "ROOT_URLCONF": "oscar_site_urls",
        # Tables straight from the models take a second, and migrations half a minute.
        "MIGRATION_MODULES": _NoMigrations(),
        "PASSWORD_HASHERS": ["django.contrib.auth.hashers.MD5PasswordHasher"],
        "EMAIL_BACKEND": "django.core.mail.backends.locmem.EmailBackend",
    }
    connection_created.connect(_skip_flushes)
    settings.configure(**{k: v for k, v in example.items() if k.isupper()})
    django.setup()
    urls = sys.modules["oscar_site_urls"] = type(sys)("oscar_site_urls")
    urls.urlpatterns = runpy.run_path(str(EXAMPLE / "urls.py"))["urlpatterns"]
    with warnings.catch_warnings(action="ignore"):
        call_command("migrate", run_syncdb=True, verbosity=0)
        runpy.run_path(str(EXAMPLE / "stock.py"))["stock"]()


def _skip_flushes(connection, **_):
    connection.connection.execute("pragma synchronous=0")


class _NoMigrations:
    def __contains__(self, label):
        return True

    def __getitem__(self, label):
        return None


def product(code):
    from oscar.apps.catalogue.models import Product

    return Product.objects.get(upc=code)


def manage(*args):
    from io import StringIO

    from django.core.management import call_command

    call_command("shopplug", *args, stdout=(out := StringIO()), stderr=StringIO())
    return out.getvalue()


class Shopper:
    def __init__(self, **headers):
        from django.test import Client

        self.client = Client(headers=headers)

    def get(self, path):
        response = self.client.get(path, follow=True)
        assert response.status_code == 200
        return response.content.decode()

    def post(self, path, **form):
        response = self.client.post(path, form)
        assert response.status_code in (302, 303), response.content.decode()[-3000:]
        return response["Location"]

    def view(self, code):
        return self.get(product(code).get_absolute_url())

    def add(self, code, quantity=1, **options):
        self.post(f"/basket/add/{product(code).pk}/", quantity=quantity, **options)

    @property
    def basket(self):
        return self.client.get("/basket/").wsgi_request.basket

    def change(self, *rows, **headers):
        """Post the basket's form, with one dict of fields for each line."""
        form = {"form-TOTAL_FORMS": len(rows), "form-INITIAL_FORMS": len(rows)}
        for n, (line, row) in enumerate(
            zip(self.basket.all_lines(), rows, strict=True)
        ):
            fields = {"id": line.pk, "quantity": line.quantity, **row}
            form |= {f"form-{n}-{name}": value for name, value in fields.items()}
        return self.client.post("/basket/", form, headers=headers)

    def give_address(self, email, ticked):
        box = {"shopplug_asked": "1"} | ({"shopplug_consent": "on"} if ticked else {})
        self.post("/checkout/", username=email, options="anonymous", **box)

    def give_shipping(self, **box):
        address = {"first_name": "A", "last_name": "B", "line1": "1 Example Street"}
        address |= {"line4": "London", "postcode": "N1 9GU", "country": "GB"}
        self.get(self.post("/checkout/shipping-address/", **address, **box))

    def pay(self):
        self.give_shipping()
        assert "thank-you" in self.post("/checkout/preview/", action="place_order")

    def sign_in(self, email, **fields):
        from django.contrib.auth.models import User

        if not User.objects.filter(email=email).exists():
            User.objects.create_user(email, email, "a password", **fields)
        form = {"login-username": email, "login-password": "a password"}
        self.get(self.post("/accounts/login/", login_submit="1", **form))
