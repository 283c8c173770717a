"""Simulated shoppers for the sample shop. Each has come for one theme of party.

Nothing here favours a method: a shopper clicks a card for being of their theme.
"""

import random
from collections.abc import Sequence
from pathlib import Path

from shopplug.demo.costumes import costumes
from shopplug.history import Event, Line, Order
from shopplug.hooks import Hooks
from shopplug.product import Product
from shopplug.records import Clicked, EventsImported, Noted, Restored, Shown
from shopplug.reminders import Email, remind
from shopplug.settings import DAY, HOUR
from shopplug.shop import Shop
from shopplug.store import baskets
from shopplug.widget import Panel

#: Simulated shoppers' addresses end so. No mail can reach it.
DOMAIN = "@simulated.example"
#: Days and visits before shopplug was put in, and since.
_PAST, _LIVE = (60, 1_200), (30, 1_200)
_SUPPLIES = ("Balloons", "Face paint", "Tableware", "Bunting")
_EXPERIMENT_DAYS = 21
_REMIND_EVERY = 6 * HOUR


def simulate(path: Path, now: float) -> None:
    """Make the sample shop in a new file, with traffic up to `now`."""
    _Simulation(path, now).run()


class _Simulation:
    def __init__(self, path: Path, end: float) -> None:
        self.end, self.now = end, end - (_PAST[0] + _LIVE[0]) * DAY
        self.shop = Shop(path, clock=lambda: self.now)
        self.hooks, self.chance = Hooks(self.shop), random.Random(1)
        self.themes: dict[str, list[Product]] = {}
        self.order_number = 1000

    def run(self) -> None:
        shop = self.shop
        shop.configure(shop_name="The Dressing-Up Box", locale="en_GB", currency="GBP")
        shop.upsert_products(costume.product for costume in costumes().values())
        for product in filter(None, map(shop.product, costumes())):
            self.themes.setdefault(product.keywords, []).append(product)
        self.import_the_past()
        self.add_regulars()
        shop.train()
        shop.configure(remind_holdout=0.2)
        # One transaction for all the hooks' writes, so that the demo starts soon.
        with shop.store.write():
            shop.record(Noted(at=self.now, name="simulated", value=True))
            self.go_live()
        shop.configure(remind_holdout=None)
        shop.store.close()

    def arrivals(self, days: int, count: int) -> list[float]:
        """Busiest at the end of the week, and growing."""
        starts = [self.now + day * DAY for day in range(days)]
        weights = [(1 + day / days) * (4 + day % 7 // 4) for day in range(days)]
        chosen = self.chance.choices(starts, weights, k=count)
        return sorted(start + self.chance.uniform(0, DAY - HOUR) for start in chosen)

    def favourite(self, among: Sequence[Product]) -> Product:
        weights = [1 / (place + 2) for place in range(len(among))]
        return self.chance.choices(among, weights)[0]

    def theme(self) -> list[Product]:
        themes = list(self.themes.values())
        return self.chance.choices(themes, range(len(themes) + 4, 4, -1))[0]

    def wants(
        self, product: Product, basket: list[Line], keenness: float
    ) -> Line | None:
        choices = [one for one in product.variants or [product] if one.available]
        had = any(line.product_id == product.id for line in basket)
        if had or not choices or self.chance.random() > keenness * (2 if basket else 1):
            return None
        variant = self.chance.choice(choices).id if product.variants else None
        return Line(product.id, 1, variant, product.price)

    def import_the_past(self) -> None:
        views, orders = [], []
        for number, at in enumerate(self.arrivals(*_PAST)):
            visitor, theme, basket = f"past-{number}", self.theme(), list[Line]()
            for step in range(self.chance.randint(1, 6)):
                product = self.favourite(theme)
                views.append(Event(at + 60 * step, visitor, "view", product.id))
                if line := self.wants(product, basket, 0.25):
                    basket.append(line)
            if basket:
                orders.append(Order(visitor, basket, at + 600, visitor))
        self.now += _PAST[0] * DAY
        self.shop.record(EventsImported(at=self.now, events=sorted(views)))
        self.shop.add_orders(orders)

    def add_regulars(self) -> None:
        """Party organisers, who buy one outfit and then supplies every few weeks."""
        chance, orders = random.Random(2), []
        for number, theme in enumerate([*self.themes.values()] * 3):
            supplies = [one for one in theme if one.subcategory in _SUPPLIES]
            for step in range(4):
                bought = supplies if step else theme[:1]
                lines = [Line(one.id, price=one.price) for one in bought]
                at = self.now - (3.5 - step + chance.uniform(0, 0.2)) * 35 * DAY
                who = f"regular-{number}"
                orders.append(Order(f"{who}-{step}", lines, at, customer=who))
        self.shop.add_orders(orders)

    def go_live(self) -> None:
        next_run, testing = self.now, self.end - _EXPERIMENT_DAYS * DAY
        for number, at in enumerate(self.arrivals(*_LIVE)):
            self.now = at
            if at > testing and not self.shop.experiment:
                self.shop.start_experiment("popularity", "blend")
            if at > next_run:
                next_run, sent = at + _REMIND_EVERY, list[Email]()
                remind(self.shop, send=sent.append)
                for email in sent:
                    self.read(email)
            self.visit(f"simulated-{number}")

    def visit(self, visitor: str) -> None:
        chance, hooks = self.chance, self.hooks
        theme, basket, seen = self.theme(), list[Line](), set[str]()
        product: Product | None = self.favourite(theme)
        while product and len(seen) < 8:
            seen.add(product.id)
            panel = hooks.on_product_page(visitor, product.id)
            self.show(panel)
            self.now += chance.uniform(20, 120)
            if line := self.wants(product, basket, 0.14):
                basket.append(line)
                self.show(panel := hooks.on_basket_add(visitor, line, n=4))
            product = self.click(panel, theme, seen)
            if product is None and chance.random() < 0.25:
                product = self.favourite(theme)
        if basket and chance.random() < 0.85:
            self.now += 30
            consent = chance.random() < 0.75
            self.show(panel := hooks.on_checkout(visitor, visitor + DOMAIN, consent, 4))
            last = self.click(panel, theme, seen)
            if last and (line := self.wants(last, basket, 0.3)):
                basket.append(line)
                hooks.on_basket_add(visitor, line)
            if chance.random() < 0.55:
                self.buy(visitor, basket)

    def show(self, panel: Panel) -> None:
        """What rendering the panel records, without the cost of its HTML."""
        self.shop.record(
            Shown(
                at=self.now,
                visitor=panel.visitor,
                placement=panel.query.placement,
                cards=[(card.product.id, card.source) for card in panel],
            )
        )

    def click(
        self, panel: Panel, theme: list[Product], seen: set[str]
    ) -> Product | None:
        """What the widget's script reports, if a card catches the eye."""
        for card in panel:
            appeal = 0.05 if card.product.keywords == theme[0].keywords else 0.008
            if card.product.id not in seen and self.chance.random() < appeal:
                self.now += 1
                self.shop.record(
                    Clicked(
                        at=self.now,
                        visitor=panel.visitor,
                        placement=panel.query.placement,
                        product_id=card.product.id,
                        source=card.source,
                    )
                )
                self.now += 1
                return card.product
        return None

    def read(self, email: Email) -> None:
        # Who is held out differs from file to file, and must not shift other draws.
        luck, visitor = random.Random(email.to).random(), email.to.removesuffix(DOMAIN)
        if luck < 0.3:
            self.now += 60
            with self.shop.store.read() as db:
                if basket := baskets.current(db, visitor):
                    self.shop.record(Restored(at=self.now, basket=basket.id))
        if luck < 0.18:
            self.buy(visitor, email.reminder.lines)

    def buy(self, visitor: str, lines: Sequence[Line]) -> None:
        self.now += 60
        self.order_number += 1
        self.hooks.on_order(visitor, self.order_number, lines, email=visitor + DOMAIN)
