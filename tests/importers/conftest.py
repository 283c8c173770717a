import textwrap

import pytest

from shopplug.store import orders


@pytest.fixture
def write(tmp_path):
    """Saves text, without its indent, or bytes as a file."""

    def write(content, name="file.csv"):
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


@pytest.fixture
def bought():
    """The products of each order that stands, as training sees them."""

    def bought(shop):
        found = (
            [product.id for one in ids if (product := shop.product(one))]
            for *_, ids in orders.everything(shop.store.db)
        )
        return sorted(found)

    return bought
