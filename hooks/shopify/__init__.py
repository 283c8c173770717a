"""Shopify in the shop's words: its webhooks, and its catalogue for `sync`."""

#: Liquid for the product page. A product CSV holds nothing but handles, and in other
#: languages only the number is sure to be the same.
PRODUCT_PANEL = (
    '<shopplug-panel product="{% if request.locale.primary %}'
    '{{ product.handle | escape }}{% else %}{{ product.id }}{% endif %}">'
    "</shopplug-panel>"
)
