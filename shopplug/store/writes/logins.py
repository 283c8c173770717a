"""Who is logged in to the dashboard, and who has been trying."""

from collections.abc import Callable

from shopplug.settings import HOUR
from shopplug.store.connection import Connections


class Logins:
    LASTS = 12 * HOUR
    #: Wrong passwords allowed in each window: from one client, and from all together.
    WINDOW, TRIES, ALL_TRIES = 15 * 60, 5, 100

    def __init__(self, store: Connections, clock: Callable[[], float]) -> None:
        self._store, self._clock = store, clock

    def attempt(self, client: int, token: str | None) -> bool:
        """Count a wrong password, or start the login `token` for a right one.

        False, and neither is done, after too many wrong passwords. A `client` below
        zero has logged in before, and nobody else's guesses lock it out.
        """
        now = self._clock()
        with self._store.write() as db:
            sql = "delete from login_attempts where at <= ? or at > ?"
            db.execute(sql, (now - self.WINDOW, now))
            sql = "select total(client = ?), count(*) from login_attempts"
            own, everyone = db.execute(sql, (client,)).fetchone()
            if own >= self.TRIES or (client >= 0 and everyone >= self.ALL_TRIES):
                return False
            if token is None:
                db.execute("insert into login_attempts values (?, ?)", (now, client))
                return True
            db.execute("delete from login_attempts where client = ?", (client,))
            db.execute("delete from logins where expires_at <= ?", (now,))
            db.execute("insert into logins values (?, ?)", (token, now + self.LASTS))
        return True

    def is_live(self, token: str) -> bool:
        with self._store.read() as db:
            sql = "select 1 from logins where token = ? and expires_at > ?"
            return db.execute(sql, (token, self._clock())).fetchone() is not None

    def end(self, token: str) -> None:
        with self._store.write() as db:
            db.execute("delete from logins where token = ?", (token,))
