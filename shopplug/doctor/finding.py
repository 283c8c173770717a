"""What one check found."""

from typing import Literal, NamedTuple

#: A fault is losing data or sales now. A warning is worth a look.
Level = Literal["ok", "warning", "fault"]


class Finding(NamedTuple):
    check: str
    level: Level
    message: str
    fix: str = ""

    @property
    def is_fault(self) -> bool:
        return self.level == "fault"
