"""WooCommerce in the shop's words: its webhooks, its REST API, and the plugin."""
