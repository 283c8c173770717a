"""An A/B test, and which arm a visitor is in."""

from dataclasses import dataclass
from hashlib import blake2b

from shopplug.recommendation import METHODS
from shopplug.values import SIGNED_OUT

LAYOUTS = ("grid", "carousel", "list")
#: An arm is a method (`hand_picked` is one), a layout, or no panel at all.
ARMS = (*METHODS, *LAYOUTS, "none")


@dataclass(frozen=True)
class Experiment:
    id: int
    a: str
    b: str
    started_at: float
    stopped_at: float | None = None

    def arm(self, visitor: str) -> str:
        """A hash, not a record, so every worker agrees without writing."""
        browser = visitor.partition(SIGNED_OUT)[0]
        digest = blake2b(f"{self.id}:{browser}".encode(), digest_size=1).digest()
        return self.b if digest[0] & 1 else self.a
