"""JSON in and out of SQL."""

from collections.abc import Mapping
from typing import Any

import orjson

#: Takes a JSON array as one parameter, so a list needs no string building.
JSON_LIST = "(select value from json_each(?))"


def dumps(value: Any) -> str:
    return orjson.dumps(value, plain, orjson.OPT_SERIALIZE_NUMPY).decode()


def plain(value: object) -> object:
    """What JSON can hold of a value that it does not know."""
    return dict(value) if isinstance(value, Mapping) else str(value)
