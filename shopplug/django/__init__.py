"""The Django app. With django-oscar installed it also connects the Oscar adapter."""

from shopplug.django.site import get_hooks, get_shop, visitor_of

__all__ = ["get_hooks", "get_shop", "visitor_of"]
