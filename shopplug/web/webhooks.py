"""Signed webhooks from Shopify and WooCommerce."""

from shopplug.web.site import Route

ROUTES: list[Route] = []
