"""A Google Merchant feed in RSS or Atom, as a table."""

import io
import re
from xml.sax import ContentHandler, SAXParseException
from xml.sax.xmlreader import AttributesImpl

from defusedxml import DefusedXmlException, sax

from shopplug.errors import FileError
from shopplug.importers.table import MAX_CELL, Table, of_records

MAX_DEPTH = 50
_ITEMS = ("item", "entry", "product")


def read_table(data: bytes) -> Table:
    items = _Items()
    # Plugins often print blank lines first, which XML forbids before its declaration.
    stream = io.BytesIO(data)
    if blank := re.match(rb"(\xef\xbb\xbf)?\s+", data):
        stream.seek(blank.end())
        items.lines_before = blank[0].count(b"\n")
    try:
        sax.parse(stream, items)
    except DefusedXmlException as error:
        raise FileError(
            "It declares XML entities or refers to other files, which is refused. "
            "Remove its DOCTYPE."
        ) from error
    except SAXParseException as error:
        line = (error.getLineNumber() or 0) + items.lines_before
        raise FileError(
            f"Line {line} is not valid XML: {error.getMessage()}. Export it again."
        ) from error
    except FileError:
        raise
    except (ValueError, LookupError) as error:
        raise FileError(
            f"Its encoding is unknown ({error}). Save it as UTF-8."
        ) from error
    if not items.records:
        raise FileError("It is XML, but has no <item> or <entry> of a product feed.")
    return of_records(items.records)


class _Items(ContentHandler):
    """Keeps an item's direct children only: its shipping has a price of its own."""

    def __init__(self) -> None:
        super().__init__()
        self.records: list[tuple[int, dict[str, str]]] = []
        self.lines_before = self.depth = self.item_depth = self.size = 0
        self.text: list[str] = []
        self.prefixed: set[str] = set()

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise FileError(f"Its XML is nested deeper than the limit of {MAX_DEPTH}.")
        if self.depth == 1 and name.lower() == "html":
            raise FileError("It is a web page. Download the export itself.")
        if not self.item_depth and name.rpartition(":")[2].lower() in _ITEMS:
            self.item_depth, self.prefixed = self.depth, set()
            self.records.append((self._line(), {}))
        elif self.depth == self.item_depth + 1:
            self.text, self.size = [attrs.get("href", "")], 0

    def characters(self, content: str) -> None:
        if self.item_depth and self.depth > self.item_depth:
            self.text.append(content)
            self.size += len(content)
            if self.size > MAX_CELL:
                raise FileError(
                    f"Line {self._line()} has a value over the limit of {MAX_CELL:,} "
                    "characters."
                )

    def endElement(self, name: str) -> None:
        if self.depth == self.item_depth:
            self.item_depth = 0
        elif self.item_depth and self.depth == self.item_depth + 1:
            prefix, _, key = name.rpartition(":")
            record = self.records[-1][1]
            # The first of a name counts, but g:id outranks Atom's own id.
            if not record.get(key) or (prefix and key not in self.prefixed):
                record[key] = "".join(self.text).strip() or record.get(key, "")
            if prefix:
                self.prefixed.add(key)
        self.depth -= 1

    def _line(self) -> int:
        return self._locator.getLineNumber() + self.lines_before  # type: ignore[attr-defined]
