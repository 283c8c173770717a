"""The manual's examples run, its links lead somewhere, and nothing is left out."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from shopplug.cli import COMMANDS
from shopplug.recommendation import KINDS, METHODS
from shopplug.settings import NAMES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.M | re.S)
SET_UP = """
from shopplug import Shop
from shopplug.hooks import Hooks
shop = Shop("shop.db")
hooks = Hooks(shop)
"""
ORDERS = """timestamp,session_id,type,product_id,order_id
2024-05-01T10:00:00Z,1,purchase,mug,1
2024-05-01T10:00:00Z,1,purchase,tea,1
"""


def pages(keep=lambda text: True):
    chosen = [page for page in PAGES if keep(page.read_text("utf-8"))]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


@pages(EXAMPLE.search)
def test_the_examples_run(page, kitchen, tmp_path):
    (tmp_path / "products.csv").write_text("id,name\nmug,Blue mug\ntea,Assam tea\n")
    for name in ("orders.csv", "events.csv"):
        (tmp_path / name).write_text(ORDERS)
    program = "\n".join([SET_UP, *EXAMPLE.findall(page.read_text("utf-8"))])
    (tmp_path / "example.py").write_text(program, "utf-8")
    done = subprocess.run(
        [sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    # Hooks log their failures and carry on.
    assert "failed:" not in done.stderr


@pages()
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            slugs = [
                re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
            ]
            assert anchor in slugs


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("settings.md", NAMES),
        ("settings.md", [f"shopplug {command}" for command in COMMANDS]),
        ("recommending.md", KINDS),
        ("how-it-works.md", METHODS),
    ],
)
def test_every_setting_command_kind_and_method_is_documented(name, words):
    text = (ROOT / "docs" / name).read_text("utf-8")
    assert [word for word in words if f"`{word}`" not in text] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
