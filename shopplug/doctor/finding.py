"""What one check found."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    check: str
    #: A fault is losing data or sales now. A warning is worth a look.
    level: Literal["ok", "warning", "fault"]
    message: str
    fix: str = ""

    @property
    def is_fault(self) -> bool:
        return self.level == "fault"
