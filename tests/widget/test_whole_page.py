"""The panels that Flask renders on one page, taken together."""

from flask import Flask, render_template_string
from serving import rows, shown

from shopplug.flask import ShopPlug


def test_a_panel_above_the_products_own_leaves_the_product_out(kitchen):
    app = Flask(__name__)
    ShopPlug(app, kitchen)
    best = kitchen.recommend(kind="bestsellers")[0].product.id
    html = "{{ shopplug_panel(n=2, kind='bestsellers') }}{{ shopplug_panel(own, 3) }}"
    app.get("/")(lambda: render_template_string(html, own=best))
    answer = app.test_client().get("/")
    assert len(set(shown(answer.text)) - {best}) == len(shown(answer.text)) == 5
    assert "<!--" not in answer.text
    assert "Cache-Control" not in answer.headers
    assert sorted(rows(kitchen, "impressions", "placement")) == [
        ("home",),
        ("product",),
    ]
