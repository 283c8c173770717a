"""Who is logged in to the dashboard, and who has been trying."""

from sqlite_utils import Database


def attempts(db: Database, client: int, since: float) -> tuple[int, int]:
    """Failed attempts by this client, and by everyone."""
    sql = """select count(*) filter (where client = ?), count(*)
        from login_attempts where at > ?"""
    return db.execute(sql, (client, since)).fetchone()


def add_attempt(db: Database, client: int, at: float, forget_before: float) -> None:
    db.execute("delete from login_attempts where at <= ?", (forget_before,))
    db.execute("insert into login_attempts values (?, ?)", (at, client))


def start(db: Database, token: str, client: int, at: float, expires_at: float) -> None:
    db.execute("delete from login_attempts where client = ?", (client,))
    db.execute("delete from logins where expires_at <= ?", (at,))
    db.execute("insert into logins values (?, ?)", (token, expires_at))


def is_live(db: Database, token: str, at: float) -> bool:
    sql = "select 1 from logins where token = ? and expires_at > ?"
    return db.execute(sql, (token, at)).fetchone() is not None


def end(db: Database, token: str) -> None:
    db.execute("delete from logins where token = ?", (token,))
