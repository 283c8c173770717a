"""The JSON API, and its agreement with the OpenAPI description."""

import io
import json
import time

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.specs.openapi import checks
from serving import SECRET, app, client, ids, rows, signed, write_lock  # noqa: F401
from werkzeug import Request

from shopplug import Product, signing
from shopplug.flask import create_app
from shopplug.web import openapi

# ruff: noqa: F811

ORDER = {"order_id": 1001, "lines": [{"product": "mug", "quantity": 2, "price": 9.5}]}


def test_anyone_may_read_what_a_panel_shows_and_no_more(client, kitchen):
    kitchen.upsert_products([Product("tea", attributes={"cost": "1.23"})])
    response = client.get("/shopplug/api/recommendations?product=mug&locale=de")
    cards = response.json["recommendations"]
    assert [card["id"] for card in cards] == ids(kitchen.recommend("mug"))
    assert cards[0]["price_text"] == "5,00\xa0€"
    assert cards[0]["reason"] == "Oft gekauft mit Blue stoneware mug"
    assert "1.23" not in response.text


def test_a_signed_order_is_stored(client, kitchen):
    assert signed(client, "hooks/order", ORDER).status_code == 200
    assert rows(kitchen, "orders", "id, total") == [("1001", "19.0")]


def test_a_write_needs_a_fresh_signature_for_this_very_request(
    client, kitchen, monkeypatch
):
    body = json.dumps(ORDER).encode()
    good = signing.sign(SECRET, body, "hooks/order")
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda now=time.time(): now - 400)  # noqa: B008
        stale = signing.sign(SECRET, body, "hooks/order")
    for headers in (
        {},
        stale,
        signing.sign("another", body, "hooks/order"),
        signing.sign(SECRET, body + b" ", "hooks/order"),
        signing.sign(SECRET, body, "hooks/basket"),
        good | {signing.NONCE: "a-fresh-nonce"},
        good | {signing.SIGNATURE: "é"},
    ):
        response = client.post("/shopplug/api/hooks/order", data=body, headers=headers)
        assert response.status_code == 401
    assert rows(kitchen, "orders") == []


def test_without_a_secret_every_write_is_refused(kitchen):
    client = create_app(kitchen).test_client()
    assert signed(client, "hooks/order", ORDER, secret="").status_code == 401


def test_a_replay_is_refused_by_every_worker_even_under_the_write_lock(client, kitchen):
    body = b'{"visitor": "ann", "product": "mug"}'
    request = {"data": body, "headers": signing.sign(SECRET, body, "hooks/basket_add")}
    workers = (client, create_app(kitchen).test_client())
    with write_lock(kitchen):
        answers = [w.post("/shopplug/api/hooks/basket_add", **request) for w in workers]
    assert [answer.status_code for answer in answers] == [200, 409]


def test_the_catalogue_is_updated_withdrawn_and_replaced(client, kitchen):
    jug = {"id": 7, "name": "Jug", "price": "3.50", "variants": [{"id": "7-s"}]}
    assert signed(
        client, "products", {"products": [jug, {"id": "mug", "price": 1}]}
    ).json
    assert kitchen.product("7-s").name == "Jug"
    assert kitchen.product("mug").name == "Blue stoneware mug"
    signed(client, "products/withdraw", {"ids": ["tea"]})
    assert "tea" not in ids(kitchen.recommend("mug"))
    signed(client, "products", {"products": [jug], "complete": True})
    assert ids(kitchen.recommend("mug")) == ["7"]


def signing_everything(application):
    def signer(environ, start_response):
        request = Request(environ)
        body = request.get_data()
        environ["wsgi.input"] = io.BytesIO(body)
        for name, value in signing.sign(
            SECRET, body, request.path.partition("/api/")[2]
        ).items():
            environ[f"HTTP_{name.upper().replace('-', '_')}"] = value
        return application(environ, start_response)

    return signer


@pytest.mark.parametrize(
    "mode", list(schemathesis.GenerationMode), ids=lambda m: m.value
)
@pytest.mark.parametrize("path", openapi.description()["paths"])
def test_the_server_keeps_to_its_description(app, path, mode):
    app.wsgi_app = signing_everything(app.wsgi_app)
    schema = schemathesis.openapi.from_wsgi("/shopplug/openapi.json", app)
    schema.config.generation.update(with_security_parameters=False)
    refusals = schema.config.checks.negative_data_rejection
    refusals.expected_statuses = ["400", "413"]
    [method] = openapi.description()["paths"][path]
    wanted = [
        schemathesis.checks.not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    if method == "post":
        wanted.append(checks.negative_data_rejection)

    @settings(
        max_examples=8,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(schema[path][method].as_strategy(mode))
    def check(case):
        response = case.call_and_validate(checks=wanted)
        # No schema can say what a bundle needs.
        if mode.is_positive and path not in ("/api/records", "/api/woocommerce"):
            assert response.status_code < 300 or "bundle" in response.text

    check()


def test_a_large_signed_body_is_refused_by_its_parts_and_names_a_bad_product(client):
    assert signed(client, "products", {"products": [{}] * 300_000}).status_code == 413
    products = [{"id": str(n), "name": "x" * 100} for n in range(9_000)]
    refused = signed(client, "products", {"products": [*products, {"name": "No id"}]})
    assert (refused.status_code, refused.text[:14]) == (400, "products/9000:")
