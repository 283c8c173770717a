import csv
import gzip

import pytest

from shopplug.errors import FileError
from shopplug.importers import read_bytes, read_file, unpacking

REFUSED = {
    "limit of 16 MB": lambda: gzip.compress(b"a" * 17 * 2**20),
    "cut short": lambda: gzip.compress(b"id\nmug\n" * 50)[:-12],
    "Line 2 starts a row over": lambda: b"id,name\nmug," + b"a" * 1_000_001,
    "2,000 columns": lambda: b"id" + b",a" * 2_000,
    "XML entities": lambda: b'<!DOCTYPE a [<!ENTITY b "c">]><a><item>&b;</item></a>',
    "nested deeper": lambda: b"<a>" * 100,
    "not valid XML: mismatched tag: line 2": lambda: b"<rss>\n<item></rss>",
    "not valid JSON": lambda: b"[" * 5_000,
    "2,000,000 objects": lambda: b"[" + b"{}," * 2_000_000 + b"{}]",
    "no list of products": lambda: b"[{}, {}]",
    "Save it as CSV or xlsx": lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_file_past_a_limit_is_refused_by_name(message):
    with pytest.raises(FileError, match=message):
        read_bytes(REFUSED[message](), "file")


def test_a_file_too_large_is_refused(write, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_BYTES", 10)
    with pytest.raises(FileError, match="Split it"):
        read_file(write("id\nmug\ntea\npot"))


@pytest.mark.parametrize(
    "text", ["word " * 100_000, 'a "word", and\n' * 30_000], ids=["line", "lines"]
)
def test_a_long_description_is_read_without_changing_the_csv_module(text):
    before = csv.field_size_limit()
    quoted = text.replace('"', '""')
    data = f'id,description,price\nmug,"{quoted}",9\npot,Short,free'
    reading = read_bytes(data.encode(), "file")
    mug, pot = reading.products
    assert (mug.description, mug.price, pot.id) == (text.strip(), 9, "pot")
    (finding,) = reading.warnings.values()
    assert finding.examples == [(3 + text.count("\n"), "free")]
    assert csv.field_size_limit() == before
