"""Requests a second under gunicorn and wrk, beside an empty route of that worker."""

import json
import random
import re
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from urllib.parse import quote

from flask import Flask

from benchmarks.timing import Row, in_turns
from shopplug import Product, Shop
from shopplug.flask import create_app

_SCRIPT = """
local ids, made, at = {%s}, {}, 0
init = function()
  math.randomseed(os.time())
  wrk.headers["User-Agent"] = "Mozilla/5.0 (X11; Linux x86_64) Firefox/140.0"
  for i = 1, %d do
    local id, other = ids[i %% #ids + 1], function() return ids[math.random(#ids)] end
    made[i] = wrk.format(%s)
  end
end
request = function() at = at %% #made + 1; return made[at] end
"""
_EMPTY = '"GET", "/empty"'
_PAGES = "GET /panel, 3,000 products seen before"
#: What is asked for, with how many different requests, in Lua.
_LOADS = {
    _PAGES: (3_000, '"GET", "/shopplug/panel?product=" .. id'),
    "GET /panel, baskets never seen": (
        60_000,
        '"GET", "/shopplug/panel?basket=" .. id .. "&basket=" .. other()',
    ),
    "POST /events": (
        3_000,
        """"POST", "/shopplug/events", nil, '{"events":[{"type":"view","product":"'
        .. id .. '","previous":"' .. other() .. '"}]}'""",
    ),
}


def application(db: str) -> Callable:
    """The empty route is in an application of its own, which shopplug cannot slow."""
    ours, bare = create_app(Shop(db)), Flask(__name__)
    bare.add_url_rule("/empty", "empty", lambda: "")

    def either(environ, start):
        return (bare if environ["PATH_INFO"] == "/empty" else ours)(environ, start)

    return either


def _repricing(sample, measure: Callable[[], float]) -> float:
    shop, done = Shop(sample.db), threading.Event()

    def reprice() -> None:
        while not done.wait(0.2):
            price = random.randint(5, 90)
            shop.upsert_products([Product(random.choice(sample.ids), price=price)])

    (thread := threading.Thread(target=reprice)).start()
    try:
        return measure()
    finally:
        done.set()
        thread.join()


def rows(sample) -> Iterator[Row]:
    ids = ",".join(json.dumps(quote(one)) for one in sample.ids[:3_000])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"

        def rate(distinct: int, request: str) -> float:
            script = sample.scratch / "load.lua"
            script.write_text(_SCRIPT % (ids, distinct, request))
            command = ["wrk", "-t1", "-c8", "-d3s", "-s", script, url]
            said = subprocess.check_output(command, text=True)
            if "Non-2xx" in said:
                raise SystemExit(f"Some requests were refused:\n{said}")
            return float(re.findall(r"Requests/sec:\s*([\d.]+)", said)[0])

        def see_each_page() -> None:
            with closing(HTTPConnection(*listener.getsockname())) as connection:
                for one in sample.ids[:3_000]:
                    connection.request("GET", f"/shopplug/panel?product={quote(one)}")
                    connection.getresponse().read()

        def after_each_page(measure: Callable[[], float]) -> float:
            see_each_page()
            return measure()

        # One worker, so that on two cores wrk does not compete with the server.
        command = [
            *(sys.executable, "-m", "gunicorn", "--log-level=warning", "--threads=2"),
            f"--bind=fd://{listener.fileno()}",
            f"benchmarks.http_load:application({str(sample.db)!r})",
        ]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as server:
            try:
                pages = partial(rate, *_LOADS[_PAGES])
                see_each_page()
                for what, load in _LOADS.items():
                    ours, theirs = in_turns(
                        partial(rate, *load), partial(rate, 1, _EMPTY)
                    )
                    yield Row(what, ours, "an empty Flask route", theirs, "a second")
                # Neither turn is left with panels that the other has made stale.
                ours, theirs = in_turns(
                    partial(after_each_page, partial(_repricing, sample, pages)),
                    partial(after_each_page, pages),
                )
                what = f"GET /panel, 5 price changes a second in {len(sample.ids):,}"
                yield Row(what, ours, "a quiet catalogue", theirs, "a second")
            finally:
                server.terminate()
