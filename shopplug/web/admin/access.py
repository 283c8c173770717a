"""Who may use the dashboard: logins, their rate limit, and CSRF tokens."""

import hmac
import secrets

from flask import Response, request, url_for
from werkzeug.exceptions import Forbidden, TooManyRequests

from shopplug.settings import DAY
from shopplug.store import controls
from shopplug.web.limits import client_address
from shopplug.web.site import Site

_LOGIN, _BROWSER = "shopplug_login", "shopplug_browser"
#: Marks a browser that has logged in before.
_KNOWN = "shopplug_known"
_HALF = 32


class Access:
    """One request's standing. Logins are kept in the shop's file, so workers agree."""

    def __init__(self, site: Site) -> None:
        self._shop = shop = site.shop
        self._password = shop.settings.admin_password
        self._login = request.cookies.get(_LOGIN, "")
        self._browser = request.cookies.get(_BROWSER) or secrets.token_urlsafe(18)
        with shop.store.read() as db:
            self.key = controls.salt(db)
        logged_in = shop.logins.is_live(self._stored(self._login))
        self.granted = bool(site.is_admin(request)) if site.is_admin else logged_in

    def _digest(self, *parts: str) -> str:
        return hmac.new(self.key, repr(parts).encode(), "sha256").hexdigest()

    def _stored(self, login: str) -> str:
        # With the password in it, a new password ends every login.
        return self._digest("login", login, self._password)

    @property
    def csrf_token(self) -> str:
        browser = self._digest("browser", self._browser)[:_HALF]
        return browser + self._digest("csrf", self._browser, self._login)[:_HALF]

    def check_csrf(self, any_login: bool) -> None:
        """With `any_login`, a page from an earlier login of this browser will do."""
        own = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
        length = _HALF if any_login else None
        given = request.form.get("csrf", "").encode()[:length]
        if not (own and hmac.compare_digest(given, self.csrf_token.encode()[:length])):
            raise Forbidden(
                "This form has expired. Go back, reload the page and try again."
            )

    def log_in(self, password: str, response: Response) -> bool:
        logins, login = self._shop.logins, secrets.token_urlsafe(32)
        address = client_address(self._shop.settings.proxies)
        client = int(self._digest("client", address)[:4], 16)
        name = request.cookies.get(_KNOWN, "").partition(".")[0]
        if hmac.compare_digest(
            request.cookies.get(_KNOWN, "").encode(), self._mark(name).encode()
        ):
            client = -1 - int(name, 16)
        right = hmac.compare_digest(
            self._digest(password), self._digest(self._password)
        )
        if not logins.attempt(client, self._stored(login) if right else None):
            said = (
                f"Too many wrong passwords. Try again in {logins.WINDOW // 60} minutes."
            )
            raise TooManyRequests(said, retry_after=logins.WINDOW)
        if right:
            set_cookie(response, _LOGIN, login, logins.LASTS)
            set_cookie(response, _KNOWN, self._mark(secrets.token_hex(6)), 365 * DAY)
        return right

    def _mark(self, name: str) -> str:
        return f"{name}.{self._digest('known', name, self._password)}"

    def log_out(self, response: Response) -> None:
        self._shop.logins.end(self._stored(self._login))
        set_cookie(response, _LOGIN, "", 0)

    def remember_browser(self, response: Response) -> None:
        if request.cookies.get(_BROWSER) != self._browser:
            set_cookie(response, _BROWSER, self._browser)


def set_cookie(
    response: Response, name: str, value: str, max_age: int | None = None
) -> None:
    response.set_cookie(
        name,
        value,
        max_age,
        path=url_for(".overview"),
        # Believing a forged header can only make the cookie stricter.
        secure=request.is_secure or request.headers.get("X-Forwarded-Proto") == "https",
        httponly=True,
        samesite="Lax",
    )
