"""Each address's module is loaded only when it is asked for."""

import subprocess
import sys

from shopplug.web import routes


def test_every_address_names_a_function():
    tables = [table for table in vars(routes).values() if isinstance(table, list)]
    names = {row[3] for table in tables for row in table if isinstance(row, tuple)}
    assert "admin.overview:show" in names
    assert all(callable(routes._load(f"shopplug.web.{name}")) for name in names)


def test_a_worker_that_serves_shoppers_loads_nothing_else(kitchen):
    program = f"""
import sys, shopplug, shopplug.flask
client = shopplug.flask.create_app(shopplug.Shop({str(kitchen.path)!r})).test_client()
assert client.get("/shopplug/panel?product=mug").text
view = {{"type": "view", "product": "mug"}}
assert client.post("/shopplug/events", json={{"events": [view]}}).status_code == 204
others = "web.admin", "doctor", "evaluation", "importers", "reminders", "training"
print([name for name in others if f"shopplug.{{name}}" in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
