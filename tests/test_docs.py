"""The manual's examples run, its links lead somewhere, and nothing is left out."""

import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from shopplug import Line, Order, Product
from shopplug.cli import COMMANDS
from shopplug.recommendation import KINDS, METHODS
from shopplug.settings import NAMES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.M | re.S)
SET_UP = """
import io, sys
sys.stdout = io.StringIO()
from shopplug import Shop
from shopplug.hooks import Hooks
shop = Shop("shop.db")
hooks = Hooks(shop)
"""
ORDERS = """timestamp,session_id,type,product_id,order_id
2024-05-01T10:00:00Z,1,purchase,mug,1
2024-05-01T10:00:00Z,1,purchase,tea,1
"""
#: What must hold after a page's examples, where they do not assert it themselves.
#: `printed` is their output.
RESULTS = {
    "README.md": "'Assam' in app.test_client().get('/shopplug/panel?product=mug').text",
    "deployment.md": "Shop('shop-monday.db').orders() == shop.orders()",
    "evaluate.md": "printed.startswith('There is too little history')",
    "experiments.md": "'Too early to tell' in printed and shop.experiment is None",
    "flask.md": "'Assam' in app.test_client().get('/shopplug/panel?product=mug').text",
    "hooks.md": """shop.orders()[0].total == 19 and 'More for your kitchen' in html
        and printed.startswith('Assam loose tea Often bought with')""",
    "importing.md": "report.products == 2 and shop.product('mug').name == 'Blue mug'",
    "merchandising.md": """printed.count('\\n') == 2 and len(shop.rules()) == 1
        and shop.settings.free_shipping == 50""",
    "privacy.md": """held['addresses'][0]['consent'] == 0
        and not export_personal_data(shop, email='shopper@example.com')['visitors']""",
    "recommending.md": """printed.startswith('Assam tea Often bought with Blue mug')
        and not shop.product('mug').available and shop.product('shirt').price == 39""",
    "reminders.md": "content.total == 19 and 'shopper@example.com not due' in printed",
}


def pages(keep=lambda text: True):
    chosen = [page for page in PAGES if keep(page.read_text("utf-8"))]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


@pages(EXAMPLE.search)
def test_the_examples_give_what_the_page_says(page, kitchen, tmp_path):
    (tmp_path / "products.csv").write_text("id,name\nmug,Blue mug\ntea,Assam tea\n")
    for name in ("orders.csv", "events.csv"):
        (tmp_path / name).write_text(ORDERS)
    examples = "\n".join(EXAMPLE.findall(page.read_text("utf-8")))
    result = RESULTS.get(page.name, "\nassert " in f"\n{examples}")
    program = f"{SET_UP}\n{examples}\nprinted = sys.stdout.getvalue()\n"
    program += f"assert ({result}), printed"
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
        ("widget.md", KINDS),
        ("how-it-works.md", METHODS),
    ],
)
def test_every_setting_command_kind_and_method_is_documented(name, words):
    text = (ROOT / "docs" / name).read_text("utf-8")
    assert [word for word in words if f"`{word}`" not in text] == []


@pytest.mark.parametrize("kind", [Product, Line, Order])
def test_every_field_of_a_record_is_documented(kind):
    text = (ROOT / "docs/records.md").read_text("utf-8")
    section = text.partition(f"## {kind.__name__}")[2].partition("\n## ")[0]
    names = [one.name for one in fields(kind) if one.repr]
    assert [name for name in names if f"`{name}`" not in section] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize(
    ("name", "heading"), [("fastapi.md", "# FastAPI"), ("flask.md", "## In your tests")]
)
def test_a_section_runs_by_itself_in_an_empty_folder(name, heading, tmp_path):
    text = (ROOT / "docs" / name).read_text("utf-8")
    examples = EXAMPLE.findall(text.partition(heading)[2].partition("\n## ")[0])
    assert examples
    program = [sys.executable, "-c", "\n".join(examples)]
    done = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
