"""Section 4 of Kaminskas et al.: are a page's cards related to its product?"""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from shopplug.errors import InputError
from shopplug.evaluation.backtest import measures
from shopplug.evaluation.backtest.bench import Bench, Model
from shopplug.evaluation.backtest.latest import Split
from shopplug.evaluation.backtest.sections import Section, precisions, recalls
from shopplug.model import TAGS
from shopplug.product import TEXT_FIELDS, Product

#: The most product pages that one measure looks at.
MAX_PAGES = 1_000
#: Fields that the methods read, and so make a theme easy to find.
_READ = {"name", "description", "keywords", *TAGS}

Themes = dict[int, frozenset[str]]
#: Whether two products, or two categories, are related in the way being measured.
Related = Callable[[int, int], bool]


def some(products: Sequence[int], most: int = MAX_PAGES) -> list[int]:
    return sorted(random.Random(0).sample(products, min(len(products), most)))


def co_purchased(bench: Bench, orders: Split) -> Iterator[Section]:
    matrix = orders.hidden.matrix
    pages = some(np.unique(matrix.indices).tolist())
    together = matrix[:, pages].T.tocsr() @ matrix
    related = {
        p: set(row.indices.tolist()) for p, row in zip(pages, together, strict=True)
    }
    note = (
        "Related products share one of the latest orders, which training did not see."
    )
    yield from _section(
        bench,
        orders.model,
        "Co-purchased products",
        note,
        pages,
        lambda a, b: b in related[a],
    )


def read_themes(bench: Bench, column: str) -> Themes:
    """Each product's themes. Keywords are a list; any other value is one theme."""
    wanted, themes, known = column.strip().casefold(), Themes(), set[str]()
    for number in bench.products:
        values = _columns(*bench.index.products([number]))
        known.update(values)
        text = values.get(wanted, "").casefold()
        parts = text.split(",") if wanted == "keywords" else [text]
        if own := frozenset(filter(None, map(str.strip, parts))):
            themes[number] = own
    if not themes:
        choices = ", ".join(sorted(known)[:40]) or "none"
        raise InputError(
            f"No product has a value in the column {column!r}. "
            f"The columns that could hold a theme are: {choices}."
        )
    return themes


def _columns(product: Product) -> Mapping[str, str]:
    fields = {name: getattr(product, name) for name in TEXT_FIELDS}
    given = [*fields.items(), *product.attributes.items()]
    return {name.strip().casefold(): str(value) for name, value in given if value}


def themed(
    bench: Bench, model: Model, column: str, themes: Themes
) -> Iterator[Section]:
    """Products of one theme; of those, the ones in its category, and the others."""
    category = bench.index.tags[TAGS.index("category")].tolist()
    members: dict[str, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for number, own in themes.items():
        for theme in own:
            members[theme][category[number]] += 1
    truths: dict[str, tuple[str, Related]] = {
        "Co-themed products": ("", lambda a, b: True),
        "Substitutes": (" and a category", lambda a, b: a == b != 0),
        "Complementary products": (
            " but not a category",
            lambda a, b: 0 != a != b != 0,
        ),
    }
    easy = " Methods read that column too, which flatters those that go by text."
    for title, (also, fits) in truths.items():
        covered = [
            number
            for number, own in themes.items()
            if any(
                fits(category[number], code) and count > (code == category[number])
                for theme in own
                for code, count in members[theme].items()
            )
        ]
        note = f"Related products share a value of “{column}”{also}."
        note += easy if column.strip().casefold() in _READ else ""

        def related(page: int, card: int, fits: Related = fits) -> bool:
            shared = themes[page] & themes.get(card, frozenset())
            return bool(shared) and fits(category[page], category[card])

        yield from _section(bench, model, title, note, some(covered), related)


def _section(
    bench: Bench,
    model: Model,
    title: str,
    note: str,
    pages: list[int],
    related: Related,
) -> Iterator[Section]:
    """`pages` are products that have a related one: the paper's P."""
    bench.say(f"Measuring: {title.lower()}")
    panels = model.panels(bench.page_methods, [[page] for page in pages])
    if not panels:
        return
    results = {}
    for name, own in panels.items():
        pairs = zip(pages, own, strict=True)
        right = [[card for card in top if related(page, card)] for page, top in pairs]
        results[name] = measures.found(own, right)
    columns = {"Recall": recalls(results), "Precision": precisions(results, bench.n)}
    covered = np.array([bool(top) for top in panels.get("associations", ())], bool)
    note += (
        " Recall is the share of pages with a related card, and precision the share "
        f"of cards. Associations cover {covered.sum():,} of these pages."
    )
    if covered.any():
        results = {name: right[covered] for name, right in results.items()}
        columns["Recall, covered"] = recalls(results)
        columns["Precision, covered"] = precisions(results, bench.n)
    yield Section(title, note, len(pages), columns)
