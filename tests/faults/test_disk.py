"""A disk that is full, and a folder that cannot be written."""

import resource
import shutil
from contextlib import suppress

import pytest
from faults.workers import (
    command,
    eventually,
    hook,
    limit_file_size,
    mount_small_disk,
    obey_file_modes,
    open_shop,
    rows,
)


def copy_folder(source, target):
    shutil.copytree(source, target, dirs_exist_ok=True)


def fill(folder):
    with (folder / "filler").open("wb", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(4096))


def empty(folder):
    (folder / "filler").unlink()


def set_modes(folder, writable):
    for path in [folder, *folder.iterdir()]:
        path.chmod((0o500 if path.is_dir() else 0o400) | 0o200 * writable)


def names(folder):
    return [path.name for path in folder.rglob("*")]


class Disk:
    """The shop's folder as one worker sees it."""

    def __init__(self, fault, worker, path, tmp_path):
        self.fault, self.worker, self.path = fault, worker, path
        if fault == "full":
            self.path = tmp_path / "small" / "shop.db"
            self.path.parent.mkdir()
            if not worker.do(mount_small_disk, self.path.parent):
                pytest.skip("This user may not mount a private tmpfs.")
            worker.do(copy_folder, path.parent, self.path.parent)
        elif fault == "read-only":
            worker.do(obey_file_modes)

    def works(self, well):
        if self.fault == "full":
            self.worker.do(empty if well else fill, self.path.parent)
        elif self.fault == "read-only":
            self.worker.do(set_modes, self.path.parent, well)
        else:
            self.worker.do(limit_file_size, resource.RLIM_INFINITY if well else 0)


@pytest.fixture(params=["full", "over quota", "read-only"])
def disk(request, worker, path, tmp_path):
    yield Disk(request.param, worker, path, tmp_path)
    worker.kill()
    set_modes(path.parent, True)


@pytest.mark.parametrize("warm", [True, False], ids=["serving", "yet to serve"])
def test_a_worker_loses_no_order_or_opt_out_and_recovers(disk, worker, warm):
    worker.do(open_shop, disk.path)
    if warm:
        worker.do(hook, "on_checkout", "bob", "bob@example.com", True)
    disk.works(False)
    cards = worker.do(hook, "on_product_page", "ann", "mug")
    # SQLite needs to make two files before it can read at all.
    assert cards == 8 or (cards == 0 and not warm)
    answers = [worker.do(hook, "on_order", "ann", n, ["mug"]) for n in range(5)]
    # Files that are open stay writable, whatever their mode.
    assert answers == [warm and disk.fault == "read-only"] * 5
    worker.do(hook, "on_checkout", "bob", "bob@example.com", False)
    disk.works(True)
    sql = """select (select count(*) from orders where live),
        (select max(consent) from addresses)"""
    eventually(lambda: worker.do(rows, sql) == [(5, 0)])
    assert worker.do(hook, "on_product_page", "ann", "mug") == 8
    assert worker.do(rows, "pragma integrity_check") == [("ok",)]


@pytest.mark.parametrize("serving", [True, False], ids=["beside a worker", "alone"])
def test_commands_say_what_is_wrong_and_work_afterwards(disk, worker, files, serving):
    if serving:
        worker.do(open_shop, disk.path)
        worker.do(hook, "on_product_page", "ann", "mug")
    copy = disk.path.with_name("copy.db")
    commands = [("import", files[0]), ("train",), ("backup", copy), ("tick",)]
    disk.works(False)
    for words in commands:
        code, output = worker.do(command, disk.path, *words)
        assert code == 1, output
        assert any(word in output for word in ("space", "room", "writable")), output
    for words in [("doctor",), ("report",), ("remind",), ("recommend", "mug")]:
        worker.do(command, disk.path, *words)
    assert not [n for n in worker.do(names, disk.path.parent) if "copy" in n]
    assert not [n for n in worker.do(names, disk.path.parent) if "draft" in n]
    disk.works(True)
    for words in commands:
        code, output = worker.do(command, disk.path, *words)
        assert code == 0, output


def test_a_disk_that_fills_during_an_import_or_training_spoils_nothing(
    path, files, worker
):
    worker.do(open_shop, path)
    worker.do(hook, "on_product_page", "ann", "mug")
    worker.do(limit_file_size, 100_000)
    for words in [("train",), ("import", *files)]:
        code, output = worker.do(command, path, *words)
        assert code == 1
        assert "space" in output
    # The log can grow no more, but a small file still fits.
    assert all(worker.do(hook, "on_order", "ann", n, ["mug"]) for n in range(10))
    assert "Assam" in worker.do(command, path, "recommend", "mug")[1]
    worker.do(limit_file_size, resource.RLIM_INFINITY)
    assert worker.do(command, path, "import", *files)[0] == 0
    sql = "select count(*) from orders where live"
    eventually(lambda: worker.do(rows, sql) == [(10,)])
    assert worker.do(rows, "select count(*) from events") == [(4_350 + 1,)]


def test_a_read_only_file_is_refused_before_anything_is_left_beside_it(path, worker):
    worker.do(obey_file_modes)
    path.chmod(0o400)
    code, output = worker.do(command, path, "recommend", "mug")
    assert code == 1
    assert "must be writable" in output
    path.chmod(0o600)
    assert worker.do(command, path, "settings", "LOCALE=de")[0] == 0
