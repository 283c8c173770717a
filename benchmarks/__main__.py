import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks import shops
from benchmarks.timing import show

#: These run on each shop. Each module's `rows(shop)` gives its figures.
PER_SHOP = ("learning", "calls", "http_load", "commands", "memory")
#: These make their own shops. Each module's `main()` prints its figures.
STANDALONE = ("reminders", "dashboard", "years", "customers", "faults", "scale")
#: Slow, and of interest only on real shops.
ON_REQUEST = (
    "accuracy",
    "text_search",
)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument(
        "sections",
        nargs="*",
        help=f"Of: {', '.join(PER_SHOP + STANDALONE + ON_REQUEST)}",
    )
    parser.add_argument(
        "--shop",
        type=Path,
        action="append",
        help="A folder with products.csv and events.csv, in place of simulated shops.",
    )
    given = parser.parse_args()
    wanted = given.sections or PER_SHOP + STANDALONE
    if unknown := set(wanted) - {*PER_SHOP, *STANDALONE, *ON_REQUEST}:
        parser.error(f"There is no section {unknown.pop()}.")
    per_shop = [name for name in wanted if name not in STANDALONE]
    with tempfile.TemporaryDirectory() as scratch:
        for shop in shops.chosen(given.shop, Path(scratch)) if per_shop else ():
            for name in per_shop:
                show(
                    f"{shop.name}: {name}",
                    import_module(f"benchmarks.{name}").rows(shop),
                )
    for name in wanted:
        if name in STANDALONE:
            print(f"\n{name}", flush=True)
            import_module(f"benchmarks.{name}").main()


if __name__ == "__main__":
    main()
