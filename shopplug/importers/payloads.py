"""What the translations of the platforms' JSON share."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from shopplug.errors import InputError
from shopplug.history import FROM_CARD
from shopplug.importers.table import tidy

Payload = Mapping[str, Any]
P = ParamSpec("P")
T = TypeVar("T")


def translation(what: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Whatever is wrong with the shape of a payload becomes an InputError."""

    def decorate(translate: Callable[P, T]) -> Callable[P, T]:
        @wraps(translate)
        def checked(*args: P.args, **named: P.kwargs) -> T:
            try:
                return translate(*args, **named)
            except InputError:
                raise
            except KeyError as error:
                raise InputError(f"This is not {what}: it has no {error}.") from error
            except (
                TypeError,
                AttributeError,
                ValueError,
                IndexError,
                ArithmeticError,
            ) as error:
                raise InputError(f"This is not {what}: {error}.") from error

        return checked

    return decorate


def card_mark(pairs: Any, key: str) -> dict[str, str]:
    """From a line's list of named values, the one that an add from a card left."""
    listed = pairs if isinstance(pairs, list) else []
    marks = [text(one, "value") for one in listed if one.get(key) == FROM_CARD]
    return {FROM_CARD: marks[0]} if marks else {}


def text(payload: Payload, key: str) -> str:
    value = payload.get(key)
    return "" if value is None else tidy(str(value)).strip()
