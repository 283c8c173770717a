"""Shopify in the shop's words: its webhooks, and its catalogue for `sync`."""
