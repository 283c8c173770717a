"""Where the demo's reminders go in place of a mail server."""

import json
import time
from pathlib import Path
from typing import Any

from shopplug.demo.shoppers import DOMAIN
from shopplug.reminders import Email

_SHOWN = 10


class Inbox:
    """A file for each email, so that every worker sees them all."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(0o700, exist_ok=True)

    def receive(self, email: Email) -> None:
        if not email.to.endswith(DOMAIN):
            names = ("to", "sender", "subject", "html", "restore_url")
            draft = self._folder / f"{time.time_ns()}.draft"
            draft.write_text(json.dumps({name: getattr(email, name) for name in names}))
            draft.rename(draft.with_suffix(".email"))

    def latest(self) -> list[dict[str, Any]]:
        paths = sorted(self._folder.glob("*.email"), reverse=True)
        return [json.loads(path.read_text()) for path in paths[:_SHOWN]]
