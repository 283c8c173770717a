"""The OpenAPI description. Request bodies are checked against it, so it stays true."""

from functools import cache
from importlib.resources import files
from typing import Any

import jsonschema_rs
import orjson
from werkzeug.exceptions import BadRequest


@cache
def description() -> dict[str, Any]:
    return orjson.loads(files("shopplug.web").joinpath("openapi.json").read_bytes())


def parse(schema: str, body: bytes) -> Any:
    """A JSON body that fits the named schema, or 400 saying where it does not."""
    try:
        value = orjson.loads(body)
        valid = _validator(schema).is_valid(value)
        if not valid:
            _validator(schema).validate(value)
    except jsonschema_rs.ValidationError as error:
        where = "/".join(map(str, error.instance_path)) or "The body"
        raise BadRequest(f"{where}: {error.message:.300}") from None
    except ValueError as error:
        raise BadRequest(f"The body is not usable JSON: {error}") from None
    return value


@cache
def _validator(schema: str) -> jsonschema_rs.Draft202012Validator:
    return jsonschema_rs.Draft202012Validator(
        {
            "$ref": f"#/components/schemas/{schema}",
            "components": description()["components"],
        }
    )
