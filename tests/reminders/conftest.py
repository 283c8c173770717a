import pytest
from mailing import MAIL_SETTINGS, smtp_server

from shopplug import Shop


@pytest.fixture
def inbox():
    with smtp_server() as inbox:
        yield inbox


@pytest.fixture
def reopen(kitchen, clock, monkeypatch):
    """Gives the shop as a new process with these variables would see it."""

    def reopen(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(f"SHOPPLUG_{name}", value)
        return Shop(kitchen.path, clock=clock)

    return reopen


@pytest.fixture
def teashop(reopen, inbox):
    """The kitchen shop, set up to send to `inbox`."""
    return reopen(**MAIL_SETTINGS, SMTP_URL=f"smtp://{inbox.address}")
