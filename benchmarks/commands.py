"""Whole commands, beside Python starting and importing Flask."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.shops import Sample
from benchmarks.timing import Row, in_turns, seconds

_SHOPPLUG = Path(sys.executable).with_name("shopplug")


def _run(*command: object) -> float:
    # `doctor` exits with 1 on a finding, which is an answer too.
    return seconds(lambda: subprocess.run(list(map(str, command)), capture_output=True))


def rows(sample: Sample) -> Iterator[Row]:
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
