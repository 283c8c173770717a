"""Uploaded files between their preview and their import. One upload waits at a time."""

import json
import re
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from werkzeug.datastructures import FileStorage

from shopplug.errors import InputError
from shopplug.shop import Shop

_MAX_FILES = 10
_OPTIONS = ("expect", "date_order", "decimal", "sheet", "encoding", "timezone")
#: What a drop-down of columns sends for "none", and before a doubt is answered.
_NONE, _UNANSWERED = "", "?"


class Upload(NamedTuple):
    id: str
    #: Each file's preview, as `shopplug import` wrote it, with its `options`.
    files: list[dict[str, Any]]


def plan_path(shop: Shop) -> Path:
    return shop.uploads_path / "plan.json"


def discard(shop: Shop) -> None:
    shutil.rmtree(shop.uploads_path, ignore_errors=True)


def keep(shop: Shop, given: list[FileStorage]) -> None:
    files = [one for one in given if one.filename]
    if not 0 < len(files) <= _MAX_FILES:
        raise InputError(f"Choose from 1 to {_MAX_FILES} files to import.")
    discard(shop)
    # Exports hold addresses.
    shop.uploads_path.mkdir(mode=0o700)
    folder, paths = shop.uploads_path / secrets.token_hex(8), []
    for number, file in enumerate(files):
        name = re.sub(r"^\.|[^\w. -]", "_", (file.filename or "")[-60:])
        paths.append(path := folder / str(number) / name)
        path.parent.mkdir(parents=True)
        file.save(path)
    plan_path(shop).write_text(json.dumps([(str(path), {}) for path in paths]))


def waiting(shop: Shop) -> Upload | None:
    shop.drop_old_uploads()
    try:
        plan = json.loads(plan_path(shop).read_bytes())
        previews = json.loads(plan_path(shop).with_name("preview.json").read_bytes())
    except (OSError, ValueError):
        return None
    files = [
        preview | {"path": path, "options": options}
        for (path, options), preview in zip(plan, previews, strict=True)
    ]
    return Upload(Path(plan[0][0]).parents[1].name, files)


def answer(shop: Shop, upload_id: str, form: Mapping[str, str]) -> bool:
    """Take the form's choices; true if they are those of a preview without problems."""
    upload = waiting(shop)
    if not upload or upload.id != upload_id:
        raise InputError("That upload is no longer here. Upload the files again.")
    plan = [
        (file["path"], _options(file, f"{n}-", form))
        for n, file in enumerate(upload.files)
    ]
    if plan == [(file["path"], file["options"]) for file in upload.files]:
        return not any("problem" in file for file in upload.files)
    plan_path(shop).with_name("preview.json").unlink()
    plan_path(shop).write_text(json.dumps(plan))
    return False


def _options(
    file: dict[str, Any], prefix: str, form: Mapping[str, str]
) -> dict[str, Any]:
    options: dict[str, Any] = {
        name: text
        for name in _OPTIONS
        if (text := form.get(prefix + name, "").strip()[:100])
    }
    if options.get("expect") != file["options"].get("expect"):
        return options  # The other kind of file has other fields.
    columns = dict(file["options"].get("columns", {}))
    headings = {str(n): one for n, one in enumerate(file.get("header", ()))} | {
        _NONE: ""
    }
    for name, taken in (file.get("columns") or {}).items():
        heading = headings.get(form.get(f"{prefix}column-{name}", _UNANSWERED))
        if heading is not None and (heading != taken or name == file.get("column")):
            columns[name] = heading
    return options | ({"columns": columns} if columns else {})
