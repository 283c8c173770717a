"""Timing two things in turns, so that a noisy moment hits both."""

import multiprocessing
import re
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from tabulate import tabulate


class Row(NamedTuple):
    what: str
    ours: float
    beside: str
    theirs: float
    unit: str = "s"


def seconds(work: Callable[..., object], *given: Any) -> float:
    start = time.perf_counter()
    work(*given)
    return time.perf_counter() - start


def in_turns(*measures: Callable[[], float], rounds: int = 3) -> list[float]:
    """The median of each measure."""
    taken = [[measure() for measure in measures] for _ in range(rounds)]
    return [median(column) for column in zip(*taken, strict=True)]


def per_call(
    ours: Callable[[Any], object],
    inputs: Sequence[Any],
    theirs: Callable[[], object],
) -> list[float]:
    """Mean microseconds of each, with every input used once, in turns of 100."""
    totals = [0.0, 0.0]
    for at in range(0, len(inputs), 100):
        some = inputs[at : at + 100]
        start = time.perf_counter()
        for one in some:
            ours(one)
        middle = time.perf_counter()
        for _ in some:
            theirs()
        totals[0] += middle - start
        totals[1] += time.perf_counter() - middle
    return [total / len(inputs) * 1e6 for total in totals]


def apart(work: Callable[..., Any], *given: Any) -> Any:
    """Run in a fresh process, so that its memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *given).result()


def peak_mb() -> float:
    """This process's peak memory. Unlike getrusage, it leaves out the parent's."""
    status = Path("/proc/self/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def show(title: str, rows: Iterable[Row]) -> None:
    def amount(value: float, unit: str) -> str:
        return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"

    cells = [
        (what, amount(ours, unit), beside, amount(theirs, unit), f"{ours / theirs:.2f}")
        for what, ours, beside, theirs, unit in rows
    ]
    header = ["What", "shopplug", "Beside", "That", "Ratio"]
    print(
        f"\n{title}\n{tabulate(cells, header, 'github', disable_numparse=True)}",
        flush=True,
    )
