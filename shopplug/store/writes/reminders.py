"""What became of a reminder."""

from shopplug.records import Reminded
from shopplug.store import ledger
from shopplug.store.database import Database


def note_state(db: Database, said: Reminded, now: float) -> None:
    """A claim takes the step for good. Only `deferred` gives it back."""
    run, step = db.conn.execute, (said.basket, said.step, said.state)
    if said.state in ("claimed", "held"):
        sql = "select 1 from reminders where basket = ? and step = ?"
        if not run(sql, step[:2]).fetchone():
            ledger.append(db, said.at, "closed", said.basket)
        run(
            """insert into reminders (basket, step, state, at, tries)
            values (?1, ?2, ?3, ?4, 1) on conflict (basket, step)
            do update set state = ?3, at = ?4, tries = tries + 1""",
            (*step, said.at),
        )
        sql = "update baskets set holdout = ? where id = ? and reminded_at is null"
        run(sql, (said.holdout, said.basket))
    else:
        sql = """update reminders set state = ?3, tries = iif(?4, 0, tries)
            where basket = ?1 and step = ?2"""
        run(sql, (*step, said.blameless))
    # An order is not credited to a reminder that has yet to go.
    run(
        """update baskets set reminded_at = (select min(at) from reminders
            where basket = ?1 and state != 'deferred') where id = ?1""",
        (said.basket,),
    )
