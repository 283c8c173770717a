"""Who may use the dashboard: logins, their rate limit, and CSRF tokens."""

import hmac
import secrets

from werkzeug import Request, Response
from werkzeug.exceptions import Forbidden, TooManyRequests

from shopplug.settings import HOUR
from shopplug.store import controls, logins
from shopplug.web.limits import client_address
from shopplug.web.site import Site

LOGIN_LASTS = 12 * HOUR
#: Wrong passwords allowed in each window: from one address, and from all together.
WINDOW, TRIES, ALL_TRIES = 15 * 60, 5, 100
_LOGIN, _BROWSER = "shopplug_login", "shopplug_browser"


class Access:
    """One request's standing. Logins are kept in the shop's file, so workers agree."""

    def __init__(self, site: Site, request: Request) -> None:
        self._site, self._request = site, request
        self._password = site.shop.settings.admin_password
        self._login = request.cookies.get(_LOGIN, "")
        self._browser = request.cookies.get(_BROWSER) or secrets.token_urlsafe(18)
        with site.shop.store.read() as db:
            self.key = controls.salt(db)

    def _digest(self, *parts: str) -> str:
        return hmac.new(self.key, repr(parts).encode(), "sha256").hexdigest()

    def _stored(self, login: str) -> str:
        # With the password in it, a new password ends every login.
        return self._digest("login", login, self._password)

    def is_granted(self) -> bool:
        if self._site.is_admin:
            return bool(self._site.is_admin(self._request))
        shop = self._site.shop
        with shop.store.read() as db:
            return logins.is_live(db, self._stored(self._login), shop.clock())

    @property
    def csrf_token(self) -> str:
        return self._digest("csrf", self._browser, self._login)

    def check_csrf(self) -> None:
        request = self._request
        own = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
        given = request.form.get("csrf", "").encode()
        if not (own and hmac.compare_digest(given, self.csrf_token.encode())):
            raise Forbidden(
                "This form has expired. Go back, reload the page and try again."
            )

    def log_in(self, password: str, response: Response) -> bool:
        shop, now = self._site.shop, self._site.shop.clock()
        address = client_address(self._request, shop.settings.proxies)
        client = int(self._digest("client", address)[:4], 16)
        with shop.store.write() as db:
            own, everyone = logins.attempts(db, client, now - WINDOW)
            if own >= TRIES or everyone >= ALL_TRIES:
                said = f"Too many wrong passwords. Try again in {WINDOW // 60} minutes."
                raise TooManyRequests(said, retry_after=WINDOW)
            if not hmac.compare_digest(
                self._digest(password), self._digest(self._password)
            ):
                logins.add_attempt(db, client, now, now - WINDOW)
                return False
            login = secrets.token_urlsafe(32)
            logins.start(db, self._stored(login), client, now, now + LOGIN_LASTS)
        self.set_cookie(response, _LOGIN, login, LOGIN_LASTS)
        return True

    def log_out(self, response: Response) -> None:
        with self._site.shop.store.write() as db:
            logins.end(db, self._stored(self._login))
        self.set_cookie(response, _LOGIN, "", 0)

    def remember_browser(self, response: Response) -> None:
        if self._request.cookies.get(_BROWSER) != self._browser:
            self.set_cookie(response, _BROWSER, self._browser)

    def set_cookie(
        self, response: Response, name: str, value: str, max_age: int | None = None
    ) -> None:
        request = self._request
        response.set_cookie(
            name,
            value,
            max_age,
            path=self._site.path(request, "/admin"),
            # Believing a forged header can only make the cookie stricter.
            secure=request.is_secure
            or request.headers.get("X-Forwarded-Proto") == "https",
            httponly=True,
            samesite="Lax",
        )
