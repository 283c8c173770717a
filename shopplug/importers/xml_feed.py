"""A Google Merchant feed in RSS or Atom, as a table."""

import io
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from shopplug.errors import FileError
from shopplug.importers.table import MAX_CELL, Table, of_records

MAX_DEPTH = 50


def read_table(data: bytes) -> Table:
    try:
        records = list(_items(data))
    except FileError:
        raise
    except DefusedXmlException as error:
        raise FileError("It declares XML entities. Remove its DOCTYPE.") from error
    except (SyntaxError, ValueError, LookupError) as error:
        raise FileError(f"It is not valid XML: {error}. Export it again.") from error
    if not records:
        raise FileError("It is XML, but has no <item> or <entry> of a product feed.")
    return of_records(records)


def _items(data: bytes) -> Iterator[dict[str, str]]:
    # Plugins often print blank lines first, which XML forbids before its declaration.
    stream = io.BytesIO(data.removeprefix(b"\xef\xbb\xbf").lstrip())
    depth = item_depth = 0
    for event, element in ElementTree.iterparse(stream, ("start", "end")):
        name = element.tag.rpartition("}")[2].lower()
        depth += 1 if event == "start" else -1
        if depth > MAX_DEPTH:
            raise FileError(f"Its XML is nested deeper than the limit of {MAX_DEPTH}.")
        if depth == 1 and name == "html":
            raise FileError("It is a web page. Download the export itself.")
        if depth < item_depth:
            yield _record(element)
            item_depth = 0
        elif not item_depth and name in ("item", "entry", "product"):
            item_depth = depth
        if event == "end" and not item_depth:
            element.clear()


def _record(item: Element) -> dict[str, str]:
    """Direct children only, since an item's shipping has a price of its own."""
    record: dict[str, str] = {}
    # The first of a name counts, but g:id outranks Atom's own id.
    for child in sorted(item, key=lambda one: "google" not in one.tag):
        text = "".join(child.itertext()).strip() or child.get("href", "")
        if len(text) > MAX_CELL:
            raise FileError(f"A value is over the limit of {MAX_CELL:,} characters.")
        name = child.tag.rpartition("}")[2]
        record[name] = record.get(name) or text
    return record
