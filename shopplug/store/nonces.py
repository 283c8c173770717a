"""Signatures already seen, so that a signed request works once.

They are empty files beside the shop's, because every worker must know them even
while another process holds the write lock.
"""

import shutil
import time
from pathlib import Path

from shopplug.errors import StoreError
from shopplug.signing import TOLERANCE, Signed
from shopplug.store import files


def first_use(shop_path: Path, signed: Signed) -> bool:
    root = Path(f"{shop_path}.nonces")
    folder = root / str(signed.at // TOLERANCE)
    try:
        if not folder.exists():
            for one in (root, folder):
                files.create(one, shop_path, folder=True)
            for old in root.iterdir():
                if old.name.isdigit() and int(old.name) < time.time() // TOLERANCE - 2:
                    shutil.rmtree(old, ignore_errors=True)
        (folder / signed.signature).touch(exist_ok=False)
    except FileExistsError:
        return False
    except OSError as error:
        raise StoreError(f"Cannot write to {root}: {error.strerror}.") from error
    return True
