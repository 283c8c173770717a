"""The signed links in a reminder. Neither holds an address or a visitor."""

from itsdangerous import BadData, URLSafeSerializer

from shopplug.shop import Shop
from shopplug.store import controls


class Links:
    def __init__(self, shop: Shop, live: bool = True) -> None:
        """A preview's links are not `live`, so whoever sees it cannot use them."""
        self._shop, self._live = shop, live
        settings = shop.settings
        with shop.store.read() as db:
            salt = controls.salt(db)
        self._base = settings.endpoints_url
        self._restore = URLSafeSerializer(settings.secret.encode() + salt, "restore")
        # Without SECRET, so that changing it never stops anyone from unsubscribing.
        self._unsubscribe = URLSafeSerializer(salt, "unsubscribe")

    def restore(self, basket: int) -> str:
        ends = int(self._shop.clock() + self._shop.settings.link_lifetime)
        token = self._restore.dumps([basket, ends]) if self._live else "preview"
        return f"{self._base}/restore/{token}"

    def unsubscribe(self, address_key: str, locale: str) -> str:
        token = (
            self._unsubscribe.dumps([address_key, locale]) if self._live else "preview"
        )
        return f"{self._base}/unsubscribe/{token}"

    def read_restore(self, token: str) -> tuple[int, bool] | None:
        """The basket's number and whether the link has expired. None if forged."""
        try:
            basket, ends = self._restore.loads(token)
        except BadData:
            return None
        return basket, self._shop.clock() > ends

    def read_unsubscribe(self, token: str) -> tuple[str, str] | None:
        """The address's key and the reader's locale. None if forged."""
        try:
            key, locale = self._unsubscribe.loads(token)
        except BadData:
            return None
        return key, locale
