"""The sample catalogue, read from costumes.toml."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from shopplug.product import Product

_SIZES = {"s": "Small", "m": "Medium", "l": "Large"}


class Costume(NamedTuple):
    product: Product
    #: What its picture is drawn from: macros of picture.svg, and their colours.
    shape: str
    emblem: str
    colours: list[str]


@cache
def costumes() -> dict[str, Costume]:
    """By id, theme after theme."""
    text = files(__package__).joinpath("costumes.toml").read_text("utf-8")
    given, found = tomllib.loads(text), {}
    for theme, look in given["themes"].items():
        for place, (name, shape, pounds) in enumerate(look["products"]):
            id = re.sub(r"\W+", "-", name.lower().replace("'", ""))
            category, subcategory, brand, description = given["shapes"][shape]
            sizes = _SIZES if category == "Costumes" else {}
            product = Product(
                id,
                name,
                f"{description} From our {theme} range.",
                keywords=theme,
                brand=brand,
                category=category,
                subcategory=subcategory,
                price=f"{pounds}.50",  # type: ignore[arg-type]
                image=f"/pictures/{id}.svg",
                available=id not in given["sold_out"],
                attributes={"theme": theme},
                variants=tuple(
                    Product(
                        f"{id}-{code}",
                        f"{name}, {size}",
                        available=(code, place) != ("l", 3),
                    )
                    for code, size in sizes.items()
                ),
            )
            main, second, *rest = look["colours"]
            colours = [second, main, *rest] if place % 2 else look["colours"]
            found[id] = Costume(product, shape, look["emblem"], colours)
    return found
