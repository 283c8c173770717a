"""Loads sqlite-utils without pandas, which it would import just to know its types.

That is 40 MB and a third of the start of every worker. A program that has loaded
either library before shopplug is left as it is.
"""

import sys
from importlib import import_module
from typing import Any, cast

if not sys.modules.keys() & {"pandas", "sqlite_utils"}:
    # Python refuses to import a module whose entry is None.
    sys.modules["pandas"] = cast(Any, None)
    try:
        import_module("sqlite_utils")
    finally:
        del sys.modules["pandas"]
