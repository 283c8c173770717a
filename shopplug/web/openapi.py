"""The OpenAPI description. Request bodies are checked against it, so it stays true."""

from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any

import jsonschema_rs
import orjson
from werkzeug.exceptions import BadRequest

from shopplug.phrases import phrases
from shopplug.recommendation import KINDS, METHODS, PLACEMENT_NAME
from shopplug.web.limits import read_json
from shopplug.widget.markup import ALL_LAYOUTS

Json = dict[str, Any]

#: Each signed path below /api/: the schemas of its body and answer, and what it says.
SIGNED = {
    "hooks/product_page": ("ProductCall", "Offer", "A product was viewed."),
    "hooks/basket_add": ("AddCall", "Offer", "A product was added."),
    "hooks/basket_remove": ("ProductCall", "Offer", "A product was removed."),
    "hooks/basket": ("BasketCall", "Offer", "The whole basket as it now stands."),
    "hooks/checkout": ("CheckoutCall", "Offer", "An address, and consent to mail."),
    "hooks/sign_in": ("SignInCall", "Offer", "A visitor has signed in, or out."),
    "hooks/order": ("OrderCall", "Done", "An order. One id counts once."),
    "hooks/abandoned_basket": ("VisitorCall", "Abandoned", "A reminder's content."),
    "records": ("Records", "Offer", "A hook's record, as RemoteHooks sends it."),
    "panel": ("Query", "Rendered", "A panel as HTML, counted as shown."),
    "products": ("Catalogue", "Changed", "Add or update products."),
    "products/withdraw": ("Withdrawal", "Changed", "Hide products until saved again."),
    "woocommerce": (
        "Greeting",
        "Standing",
        "The WooCommerce plugin's check of its link.",
    ),
}
#: The validator copies what it complains of several times, so more is not explained.
_EXPLAINED = 500_000
_OPERATION_IDS = {
    "panel": "render",
    "products": "save_products",
    "products/withdraw": "withdraw_products",
}


@cache
def description() -> Json:
    """The schemas of openapi.json, with the paths and the names that the code has."""
    found = orjson.loads(files("shopplug.web").joinpath("openapi.json").read_bytes())
    schemas = found["components"]["schemas"]
    reasons = [key for key in phrases("en", {}) if key.startswith("reason.")]
    variants = {"type": "array", "items": _ref("Variant"), "maxItems": 2500}
    product = schemas["Variant"]["properties"] | {"variants": variants}
    schemas |= {
        "Kind": {"enum": list(KINDS)},
        "Layout": {"enum": list(ALL_LAYOUTS)},
        "Method": {"enum": [*METHODS, None]},
        "Placement": {"type": "string", "pattern": f"^{PLACEMENT_NAME}$"},
        "Source": {"enum": [key.removeprefix("reason.") for key in reasons]},
        "Product": schemas["Variant"] | {"properties": product},
    }
    # The server checks each event apart, so that a bad one costs no others.
    batch = schemas["Batch"]["properties"]
    schemas["Event"] = batch["events"]["items"]
    unchecked = batch | {"events": batch["events"] | {"items": {}}}
    schemas["Envelope"] = schemas["Batch"] | {"properties": unchecked}
    return found | {"paths": _paths(schemas.pop("Parameters")["properties"])}


def _paths(options: Json) -> Json:
    parameters = [{"name": k, "in": "query", "schema": v} for k, v in options.items()]
    html = {"content": {"text/html": {"schema": {"type": "string"}}}}
    paths = {
        "/panel": _operation(
            "panel", "A panel as HTML. Records nothing.", html, parameters=parameters
        ),
        "/api/recommendations": _operation(
            "recommendations", "A panel as JSON.", _json("Cards"), parameters=parameters
        ),
        "/events": _operation("events", "What a browser saw and did.", {}, "Batch"),
    }
    security: list[Json] = [{"timestamp": [], "nonce": [], "signature": []}]
    for path, (body, answer, summary) in SIGNED.items():
        name = _OPERATION_IDS.get(path) or path.replace("hooks/", "on_")
        paths[f"/api/{path}"] = _operation(
            name, summary, _json(answer), body, security=security
        )
    return paths


def _operation(
    name: str, summary: str, answer: Json, body: str = "", **more: Any
) -> Json:
    responses = {
        "200" if answer else "204": {"description": "Done.", **answer},
        "default": {"$ref": "#/components/responses/Refusal"},
    }
    more |= {"operationId": name, "summary": summary, "responses": responses}
    if body:
        return {"post": {**more, "requestBody": {"required": True, **_json(body)}}}
    return {"get": more}


def _json(schema: str) -> Json:
    return {"content": {"application/json": {"schema": _ref(schema)}}}


def _ref(schema: str) -> Json:
    return {"$ref": f"#/components/schemas/{schema}"}


def parse(schema: str, body: bytes) -> Any:
    """A JSON body that fits the named schema, or 400 saying where it does not."""
    if not fits(schema, value := read_json(body)):
        raise BadRequest(_complaint(schema, value))
    return value


def _complaint(schema: str, value: Any, *path: object) -> str:
    said = f"does not fit the schema {schema} of openapi.json. Check its size."
    products = schema == "Catalogue" and type(value) is dict and value.get("products")
    for place, product in enumerate(products if type(products) is list else ()):
        if not fits("Product", product):
            return _complaint("Product", product, "products", place)
    with suppress(ValueError, TypeError):  # Nested too deep to be copied.
        if len(orjson.dumps(value)) < _EXPLAINED:
            error = next(_validator(schema).iter_errors(value))
            said, path = error.message, (*path, *error.instance_path)
    return f"{'/'.join(map(str, path)) or 'The body'}: {said:.300}"


def fits(schema: str, value: object) -> bool:
    try:
        return _validator(schema).is_valid(value)
    except ValueError:
        return False


@cache
def _validator(schema: str) -> jsonschema_rs.Draft202012Validator:
    return jsonschema_rs.Draft202012Validator(
        _ref(schema) | {"components": description()["components"]}
    )
