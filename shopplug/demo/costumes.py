"""The sample catalogue, read from costumes.toml."""

import re
import tomllib
from decimal import Decimal
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from shopplug.product import Product

_SIZES = {"s": "Small", "m": "Medium", "l": "Large"}
#: Places in each theme's list.
_ON_SALE = (1, 4)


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
            reduced = place in _ON_SALE
            product = Product(
                id,
                name,
                f"{description} From our {theme} range.",
                keywords=theme,
                brand=brand,
                category=category,
                subcategory=subcategory,
                price=Decimal(f"{pounds * 3 // 4 if reduced else pounds}.50"),
                regular_price=Decimal(f"{pounds}.50"),
                # Made up, like all the rest.
                rating=(50 - len(name) % 9) / 10 if place < 4 else None,
                rating_count=(len(name) * 7 % 40 + 3) * (place < 4),
                image=f"/pictures/{id}.svg",
                available=id not in given["sold_out"],
                attributes={"theme": theme},
                variants=tuple(
                    Product(
                        f"{id}-{code}",
                        f"{name}, {size}",
                        options={"Size": size},
                        price=Decimal(f"{pounds + 3}.50")
                        if code == "l" and not reduced
                        else None,
                        available=(code, place) != ("l", 3),
                    )
                    for code, size in sizes.items()
                ),
            )
            main, second, *rest = look["colours"]
            colours = [second, main, *rest] if place % 2 else look["colours"]
            found[id] = Costume(product, shape, look["emblem"], colours)
    return found
