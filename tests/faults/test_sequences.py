"""Any sequence of hooks, locks, replays, restarts and mail, beside a plain model."""

import smtplib
import sqlite3
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

from faults.workers import query
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    precondition,
    rule,
    run_state_machine_as_test,
)
from mailing import MAIL_SETTINGS
from shops import ids

from shopplug import Line, Shop
from shopplug.hooks import Hooks
from shopplug.records import Restored
from shopplug.reminders import remind, survey
from shopplug.store import addresses, baskets, queue, spool

VISITORS = ["ann", "bob"]
visitors = st.sampled_from(VISITORS)
products = st.sampled_from(["mug", "pot", "tea"])
workers = st.sampled_from([0, 1])


class Shoppers(RuleBasedStateMachine):
    def __init__(self, source, clock):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.path, self.clock = Path(self.folder.name, "shop.db"), clock
        source.backup(self.path)
        self.workers = [Hooks(Shop(self.path, clock=clock)) for _ in range(2)]
        self.rival = sqlite3.connect(self.path)
        self.baskets = {visitor: Counter() for visitor in VISITORS}
        #: The browser that each shopper is using, and each order's arguments by id.
        self.browser, self.orders, self.sent = {name: name for name in VISITORS}, {}, []
        self.address, self.consent, self.views = {}, {}, 0

    def hooks(self, worker):
        self.clock.advance(1)
        return self.workers[worker]

    @rule(worker=workers, visitor=visitors, product=products)
    def view(self, worker, visitor, product):
        panel = ids(self.hooks(worker).on_product_page(self.browser[visitor], product))
        self.views += 1
        assert len(set(panel) - {product, *self.baskets[visitor]}) == 8

    @rule(worker=workers, visitor=visitors, product=products, many=st.integers(1, 3))
    def add(self, worker, visitor, product, many):
        panel = ids(
            self.hooks(worker).on_basket_add(self.browser[visitor], product, many)
        )
        self.baskets[visitor][product] += many
        assert not set(panel) & set(self.baskets[visitor])

    @rule(worker=workers, visitor=visitors, product=products)
    def remove(self, worker, visitor, product):
        self.hooks(worker).on_basket_remove(self.browser[visitor], product)
        del self.baskets[visitor][product]

    @rule(
        worker=workers,
        visitor=visitors,
        lines=st.dictionaries(products, st.integers(1, 3)),
        times=st.integers(1, 2),
    )
    def whole_basket(self, worker, visitor, lines, times):
        for _ in range(times):
            self.hooks(worker).on_basket(
                self.browser[visitor], [Line(*one) for one in lines.items()]
            )
        self.baskets[visitor] = Counter(lines)

    @rule(
        worker=workers,
        visitor=visitors,
        domain=st.sampled_from([None, "home.example", "work.example"]),
        consent=st.sampled_from([None, True, False]),
    )
    def checkout(self, worker, visitor, domain, consent):
        email = domain and f"{visitor}@{domain}"
        self.hooks(worker).on_checkout(self.browser[visitor], email, consent)
        if email:
            self.address[visitor] = email
        if consent is not None and visitor in self.address:
            self.consent[self.address[visitor]] = consent

    @rule(worker=workers, visitor=visitors)
    def order(self, worker, visitor):
        number, basket = f"live-{len(self.orders)}", self.baskets[visitor]
        self.orders[number] = (
            self.browser[visitor],
            number,
            [Line(*one) for one in basket.items()],
        )
        assert self.hooks(worker).on_order(*self.orders[number])
        self.baskets[visitor] = Counter()

    @precondition(lambda self: self.orders)
    @rule(worker=workers, which=st.integers(0, 9))
    def replay_an_order(self, worker, which):
        number = f"live-{which % len(self.orders)}"
        assert self.hooks(worker).on_order(*self.orders[number])

    @precondition(lambda self: not self.rival.in_transaction)
    @rule(refusals=st.integers(0, 2))
    def run_the_reminders(self, refusals):
        def refuse(email):
            raise smtplib.SMTPDataError(554, "The sender is not verified.")

        shop, sent = self.workers[0].shop, []
        self.clock.advance(hours=2)
        shop.store.spool.drain()
        due = {one.basket.id for one in survey(shop) if one.due}
        for _ in range(refusals):
            remind(shop, send=refuse)
        self.clock.advance(600 * refusals)
        remind(shop, send=sent.append)
        assert {email.reminder.basket for email in sent} >= due
        for email in sent:
            name = email.to.partition("@")[0]
            assert self.consent[email.to]
            assert email.to == self.address[name]
            assert {
                x.product_id: x.quantity for x in email.reminder.lines
            } == self.baskets[name]
            assert (email.reminder.basket, email.step) not in self.sent
            self.sent.append((email.reminder.basket, email.step))

    @precondition(lambda self: not self.rival.in_transaction)
    @rule(worker=workers, visitor=visitors, by_link=st.booleans())
    def go_on_in_another_browser(self, worker, visitor, by_link):
        hooks, new = self.hooks(worker), self.browser[visitor] + "+"
        hooks.shop.store.spool.drain()
        before = hooks.on_abandoned_basket(self.browser[visitor])
        if not (before and visitor in self.address):
            return
        if by_link:
            said = {"basket": before.basket, "lines": before.lines, "visitor": new}
            hooks.shop.record(Restored(at=self.clock(), **said))
        hooks.on_basket(new, before.lines)
        hooks.on_checkout(new, self.address[visitor])
        self.browser[visitor] = new
        hooks.shop.store.spool.drain()
        assert baskets.current(hooks.shop.store.db, new).id == before.basket

    @rule()
    def take_or_free_the_lock(self):
        self.rival.execute("commit" if self.rival.in_transaction else "begin immediate")

    @rule(worker=workers)
    def restart(self, worker):
        self.workers[worker] = Hooks(Shop(self.path, clock=self.clock))

    @precondition(lambda self: not self.rival.in_transaction)
    @rule(twice=st.booleans())
    def take_the_spool_in(self, twice):
        store = self.workers[0].shop.store
        files = {}
        for queue_ in (store.spool.ordered, store.spool.traffic):
            for path in queue_.waiting():
                with suppress(FileNotFoundError):
                    files[path] = path.read_bytes()
        store.spool.drain()
        if twice:
            # As after a kill between the commit and the removal of the files.
            for path, content in files.items():
                with suppress(FileNotFoundError):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.with_suffix(".copy").write_bytes(content)
                    path.with_suffix(".copy").rename(path)
            store.spool.drain()
        self.compare(store.db)

    def compare(self, db):
        for visitor, basket in self.baskets.items():
            assert {
                x.product_id: x.quantity
                for x in baskets.lines(db, self.browser[visitor])
            } == basket
        stored = query(self.path, "select id, visitor from orders where live")
        assert dict(stored) == {id: order[0] for id, order in self.orders.items()}
        willing = {key for (key,) in query(self.path, _WILLING)}
        assert willing == {
            addresses.address_key(db, email)
            for email, yes in self.consent.items()
            if yes
        }
        readable = {
            email for (email,) in query(self.path, "select email from addresses")
        }
        assert all(self.consent.get(email, True) for email in readable)
        assert query(self.path, _VIEWS) == [(self.views,)]
        assert not query(self.path, "select * from failures")

    def teardown(self):
        self.rival.close()
        with self.folder:
            self.take_the_spool_in(twice=False)


_WILLING = "select key from addresses where consent"
_VIEWS = "select count(*) from events where type = 'view'"


def test_baskets_orders_and_consent_end_as_if_nothing_had_gone_wrong(
    kitchen, clock, monkeypatch
):
    for name, value in MAIL_SETTINGS.items():
        monkeypatch.setenv(f"SHOPPLUG_{name}", value)
    kitchen.configure(remind_after="1h,3h", remind_cooldown="0s")
    # Each worker's drainer races the sequence, and no hook skips the lock.
    monkeypatch.setattr(queue.Drainer, "PAUSE", 0.002)
    monkeypatch.setattr(spool, "_REST", 0)
    monkeypatch.setattr(spool, "_HOOK_PATIENCE", 0)
    run_state_machine_as_test(
        lambda: Shoppers(kitchen, clock),
        settings=settings(
            derandomize=True,
            database=None,
            phases=[Phase.generate],
            deadline=None,
            max_examples=60,
            stateful_step_count=40,
            suppress_health_check=list(HealthCheck),
        ),
    )
