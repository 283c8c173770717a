"""Files in, products and history out.

A file is read whole before anything is written, so one that cannot be understood
changes nothing.
"""

from shopplug.importers.formats import read_bytes, read_file
from shopplug.importers.reading import Reading
from shopplug.importers.report import ImportReport
from shopplug.importers.saving import save

__all__ = ["ImportReport", "Reading", "read_bytes", "read_file", "save"]
