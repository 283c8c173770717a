import os
import socket
import subprocess
import sys

import pytest
from browsing import accessibility_faults, browser, page  # noqa: F401
from click.testing import CliRunner

from shopplug import Shop
from shopplug.cli import main


def run(*arguments):
    return CliRunner().invoke(main, ["demo", "--no-browser", *map(str, arguments)])


def test_a_real_shops_file_is_refused_and_unchanged(kitchen):
    before = list(kitchen.store.db.conn.iterdump())
    result = run("--port", 0, "--db", kitchen.path)
    assert result.exit_code == 1
    assert "Give --db a new name" in result.output
    assert list(kitchen.store.db.conn.iterdump()) == before


def test_a_busy_port_is_named_before_any_work():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run("--port", port := taken.getsockname()[1])
    assert result.exit_code == 1
    assert f"Port {port} is busy" in result.output
    assert "Stocking" not in result.output


def test_a_bad_file_leaves_no_shop_behind(tmp_path):
    (tmp_path / "notes.csv").write_text("colour,mood\nred,fine\n")
    result = run(tmp_path / "notes.csv", "--port", 0, "--db", tmp_path / "new.db")
    assert "Cannot import notes.csv" in result.output
    assert not (tmp_path / "new.db").exists()


def test_a_kept_file_holds_none_of_the_demos_settings(sample_copy):
    settings = Shop(sample_copy).settings
    assert settings.remind_after[0] == 3600
    assert not (settings.public_url or settings.mail_from)


@pytest.mark.skipif(sys.platform == "win32", reason="Stops the server with a signal.")
def test_a_visitor_goes_from_product_to_reminder_to_basket(tmp_path, page):  # noqa: F811
    (tmp_path / "tmp").mkdir()
    (tmp_path / "p.csv").write_text("id,name,price\nmug,Blue mug,9\npot,Blue pot,20\n")
    mail = socket.create_server(("127.0.0.1", 0))
    real = {
        "SHOPPLUG_SMTP_URL": f"smtp://127.0.0.1:{mail.getsockname()[1]}",
        "SHOPPLUG_DB": str(tmp_path / "real.db"),
        "TMPDIR": str(tmp_path / "tmp"),
    }
    command = [sys.executable, "-m", "shopplug", "demo", "p.csv", "--no-browser"]
    server = subprocess.Popen(
        [*command, "--port=0"],
        cwd=tmp_path,
        env=os.environ | real,
        stdout=subprocess.PIPE,
        text=True,
    )
    with mail, server:
        try:
            page.goto(server.stdout.readline().split()[4])
            faults = accessibility_faults(page)
            page.click(".products >> text=Blue mug")
            page.click("text=Add to basket")
            page.click("text=Go to checkout")
            faults += accessibility_faults(page)
            page.fill("[name=email]", "ann@example.com")
            page.check("[name=consent]")
            page.click("text=Leave without paying")
            link = page.frame_locator("iframe").locator("a[href*=restore]").first
            link.wait_for()
            page.context.clear_cookies()
            link.click()
            page.wait_for_url("**/restore/*")
            page.click("button")
            assert "Blue mug" in page.inner_text(".rows")
            assert not faults
        finally:
            server.terminate()
        mail.setblocking(False)
        with pytest.raises(BlockingIOError):
            mail.accept()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["p.csv", "tmp"]
