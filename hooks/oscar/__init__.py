"""django-oscar in the shop's words. Only shopplug.django imports this."""
