import subprocess
import sys
import time

from click.testing import CliRunner
from mailing import leave

from shopplug.cli import main
from shopplug.flask import create_app
from shopplug.hooks import Hooks
from shopplug.jobs import last_runs, tick
from shopplug.store import notes
from shopplug.store.leases import lease

HOLD_THE_LEASE = """
import sys
from pathlib import Path
from shopplug.store import Store
from shopplug.store.leases import lease
with lease(Store(Path(sys.argv[1]), float), "tick") as held:
    print(held, flush=True)
    sys.stdin.read()
"""


def test_an_empty_shop_has_nothing_due(shop, clock):
    assert str(tick(shop)) == "Nothing is due."
    assert notes.get(shop.store.db, "tick").at == clock()


def test_it_trains_when_the_model_is_stale_and_something_changed(kitchen, clock):
    def trains():
        report = tick(kitchen)
        assert not report.failed
        return "train" in report.done

    Hooks(kitchen).on_product_page("ann", "mug")
    assert not trains()
    clock.advance(hours=7)
    assert trains()
    clock.advance(hours=7)
    assert not trains()
    kitchen.model_path.unlink()
    assert trains()
    kitchen.configure(brand_weight=3)
    assert [trains(), trains()] == [True, False]


def test_a_failing_sync_stops_no_other_job_and_is_tried_again(
    teashop, inbox, clock, monkeypatch
):
    tries = []

    def sync(shop, source):
        tries.append(clock())
        return 1 / (len(tries) - 1)

    monkeypatch.setattr("shopplug.hooks.sync.sync", sync)
    teashop.configure(sync_url="https://shop.example/feed.xml")
    leave(teashop)
    clock.advance(hours=2)
    assert list(tick(teashop).failed) == ["sync"]
    assert inbox.to == ["ann@example.com"]
    assert not notes.get(teashop.store.db, "tick").value["sync"]["ok"]
    counts = []
    for minutes in (5, 15, 30, 31):
        clock.advance(60 * minutes)
        tick(teashop)
        counts.append(len(tries))
    assert counts == [1, 2, 2, 3]


def test_one_tick_runs_at_a_time_and_a_kill_frees_the_lease(shop):
    command = [sys.executable, "-c", HOLD_THE_LEASE, str(shop.path)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as other:
        assert other.stdout.readline().strip() == b"True"
        assert tick(shop).busy
        other.kill()
    assert not tick(shop).busy


def test_it_prunes_once_a_jump_of_the_clock_has_lasted(kitchen, clock):
    leave(kitchen, "-ann")
    tick(kitchen)
    clock.advance(days=181)
    assert "prune" not in tick(kitchen).done
    clock.advance(days=1)
    assert "prune" in tick(kitchen).done
    assert "-ann" not in "".join(kitchen.store.db.conn.iterdump())


def test_the_command_fails_when_mail_is_half_set_up(reopen, teashop):
    reopen(MAIL_FROM="")
    result = CliRunner().invoke(main, ["tick", "--db", str(teashop.path)])
    assert result.exit_code == 1
    assert "SHOPPLUG_MAIL_FROM" in result.output


def test_a_dry_run_lists_and_previews_and_leaves_the_sending(
    teashop, inbox, clock, tmp_path
):
    clock.now = time.time() - 7200
    leave(teashop)
    leave(teashop, "bob", consent=None)
    command = ["remind", "--db", str(teashop.path)]
    dry = ["--dry-run", "--previews", str(tmp_path / "previews")]
    printed = " ".join(CliRunner().invoke(main, command + dry).output.split())
    assert "ann@example.com 2 hours send step 1" in printed
    assert "bob@example.com 2 hours skip: no consent" in printed
    assert "Blue stoneware mug" in (tmp_path / "previews/basket-1.html").read_text(
        "utf-8"
    )
    assert inbox.to == []
    assert "Sent 1 reminder." in CliRunner().invoke(main, command).output


KILLED_IN_TRAINING = """
import os, sys
from shopplug import Shop
from shopplug.jobs import tick
Shop.train = lambda shop: os._exit(137)
tick(Shop(sys.argv[1], clock=lambda: float(sys.argv[2])))
"""


def test_a_killed_training_is_noticed_backs_off_and_holds_up_no_reminder(
    teashop, inbox, clock, caplog
):
    def is_killed():
        arguments = [KILLED_IN_TRAINING, str(teashop.path), str(clock())]
        return subprocess.run([sys.executable, "-c", *arguments]).returncode == 137

    leave(teashop)
    teashop.model_path.unlink()
    clock.advance(hours=7)
    assert is_killed()
    assert inbox.to == ["ann@example.com"]
    health = create_app(teashop).test_client().get("/shopplug/health")
    assert "jobs" in health.json["failing"]
    assert list(tick(teashop).failed) == ["train"]
    assert "for want of memory" in caplog.text
    kills = []
    for minutes in (31, 31, 31):
        clock.advance(60 * minutes)
        kills.append(is_killed())
    assert kills == [True, False, True]
    clock.advance(hours=3)
    assert "train" in tick(teashop).done
    assert last_runs(teashop)["train"]["ok"]


def test_a_training_that_is_refused_memory_backs_off_too(kitchen, clock, monkeypatch):
    monkeypatch.setattr(kitchen, "train", lambda: bytearray(1 << 60))
    kitchen.model_path.unlink()
    assert "ran out of memory" in tick(kitchen).failed["train"]
    tried = []
    for minutes in (16, 15, 31, 31):
        clock.advance(60 * minutes)
        tried.append("train" in tick(kitchen).failed)
    assert tried == [False, True, False, True]


def test_reminders_go_while_a_training_runs(teashop, inbox, clock):
    leave(teashop)
    clock.advance(hours=2)
    with lease(teashop.store, "training"):
        assert list(tick(teashop).done) == ["remind"]
    assert inbox.to == ["ann@example.com"]
