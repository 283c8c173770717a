"""The Flask extension, and an application that holds nothing else."""

from shopplug.flask.app import create_app
from shopplug.flask.extension import ShopPlug

__all__ = ["ShopPlug", "create_app"]
