"""Records that must arrive: kept as files until the server has taken them."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import platformdirs

from shopplug.errors import ShopPlugError
from shopplug.hooks.guard import log_failure
from shopplug.records import Batch
from shopplug.store import files
from shopplug.store.queue import Drainer, Queue

_LONGEST_WAIT = 30.0


class RefusedError(ShopPlugError):
    """The server understood a request and will never take it."""


class Outbox:
    """Workers may share a folder: a batch that is sent twice counts once."""

    def __init__(
        self,
        root: Path,
        api: str,
        secret: str,
        send: Callable[[Batch, float | None], float],
    ) -> None:
        # No shop is sent another's orders, yet its address or its secret may change.
        names = [sha256(text.encode()).hexdigest()[:12] for text in (api, secret)]
        self._queue, self._send = Queue(root / "-".join(names), like=root), send
        self._drainer = Drainer(self.flush, self._queue.__bool__, _LONGEST_WAIT)
        # Format 1 kept it in the working folder.
        for path in [*root.glob("*/*.json"), *Path().glob("shopplug-outbox/*/*.json")]:
            if path.parent != self._queue.folder and set(
                path.parent.name.split("-")
            ) & {*names}:
                with suppress(OSError):
                    files.create(self._queue.folder, root, folder=True)
                    shutil.move(path, self._queue.folder / path.name)

    def put(self, batch: Batch) -> None:
        self._queue.folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        self._queue.put(batch)

    def look(self) -> None:
        with suppress(OSError):
            if self._queue:
                self._drainer.wake()

    def flush(self) -> int:
        """Send the oldest first, until one fails; give how many still wait."""
        ahead = None
        try:
            for path in self._queue.waiting():
                try:
                    ahead = self._send(self._queue.read(path), ahead)
                    path.unlink()
                except FileNotFoundError:
                    continue
                except (RefusedError, ValueError, LookupError) as error:
                    self._queue.set_aside(path, error)
        except (ShopPlugError, OSError) as error:
            log_failure("Sending the outbox", error)
        return len(self._queue.waiting())


def usual_folder() -> Path:
    """Outside the working folder, which a deployment replaces."""
    root = platformdirs.user_state_path("shopplug")
    with suppress(OSError):
        root.mkdir(0o700, parents=True, exist_ok=True)
    if not os.access(root, os.W_OK):
        # A web server's user often has no home of its own.
        root = Path(f"/var/tmp/shopplug-{os.getuid()}")
        root.mkdir(0o700, exist_ok=True)
        if root.lstat().st_uid != os.getuid():
            raise ShopPlugError(f"{root} is another user's. Pass a folder as `outbox`.")
    return root
