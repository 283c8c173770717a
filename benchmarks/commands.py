"""Whole commands, beside Python starting and importing Flask."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.shops import Sample
from benchmarks.timing import Row, in_turns, seconds

_SHOPPLUG = Path(sys.executable).with_name("shopplug")
_WORKER = """
import sys
from shopplug import Shop
from shopplug.flask import create_app

client = create_app(Shop(sys.argv[1])).test_client()
answer = client.get("/shopplug/panel", query_string={"product": sys.argv[2]})
assert "shopplug-card" in answer.text
"""
_PEAK = """
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


def _run(*command: object) -> float:
    # `doctor` exits with 1 on a finding, which is an answer too.
    return seconds(lambda: subprocess.run(list(map(str, command)), capture_output=True))


def _first_panel(sample: Sample) -> Iterator[Row]:
    # An installed package has its bytecode, so the first run of each is not timed.
    env = os.environ | {"PYTHONPYCACHEPREFIX": str(sample.scratch / "bytecode")}
    env.pop("PYTHONDONTWRITEBYTECODE", None)

    def python(program: str) -> float:
        command = [sys.executable, "-c", program + _PEAK, sample.db, sample.ids[0]]
        return int(subprocess.check_output(command, env=env)) / 1024

    runs = [partial(python, one) for one in (_WORKER, "import flask, numpy")]
    _, peaks = ([run() for run in runs] for _ in range(2))
    ours, theirs = in_turns(*(partial(seconds, run) for run in runs), rounds=15)
    beside = "loading Flask and numpy"
    yield Row("a worker, from start to first panel", ours, beside, theirs)
    yield Row("a worker after its first panel", peaks[0], beside, peaks[1], "MB")


def rows(sample: Sample) -> Iterator[Row]:
    yield from _first_panel(sample)
    db = ("--db", sample.db)
    for command, rounds in (
        (("--help",), 9),
        (("recommend", *db, sample.ids[0]), 5),
        (("tick", *db), 5),
        (("report", *db), 3),
        (("doctor", *db), 3),
        (("backup", *db, sample.scratch / "copy.db"), 3),
        (("train", *db), 1),
    ):
        ours, theirs = in_turns(
            partial(_run, _SHOPPLUG, *command),
            partial(_run, sys.executable, "-c", "import flask"),
            rounds=rounds,
        )
        yield Row(f"shopplug {command[0]}", ours, 'python -c "import flask"', theirs)
