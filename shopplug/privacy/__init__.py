"""Personal data: export it, erase it, and let it go when it is old."""

from shopplug.privacy.erasure import erase_personal_data, prune
from shopplug.privacy.export import export_personal_data, save_export
from shopplug.privacy.suppression import free_rejected, resubscribe, unsubscribe

__all__ = [
    "erase_personal_data",
    "export_personal_data",
    "free_rejected",
    "prune",
    "resubscribe",
    "save_export",
    "unsubscribe",
]
