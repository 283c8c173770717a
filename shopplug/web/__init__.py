"""The HTTP endpoints, free of any framework's application: Flask and Django mount them."""
