import shutil
import time

import pytest
from faults.workers import Worker


@pytest.fixture
def workers():
    """Starts a worker. All are killed when the test ends."""
    started = []

    def start():
        started.append(Worker())
        return started[-1]

    yield start
    for worker in started:
        worker.kill()


@pytest.fixture
def worker(workers):
    return workers()


@pytest.fixture
def path(trained_kitchen, tmp_path):
    """The kitchen shop's file and model in a folder of their own, open nowhere."""
    path = tmp_path / "shop" / "shop.db"
    path.parent.mkdir()
    trained_kitchen.backup(path)
    shutil.copy(trained_kitchen.model_path, f"{path}.model")
    return path


@pytest.fixture
def files(tmp_path):
    """products.csv and events.csv of a made-up shop, with variants and orders."""
    products, events = tmp_path / "products.csv", tmp_path / "events.csv"
    lines = ["id,name,category,price,parent"]
    for n in range(120):
        lines.append(f"p{n},Thing number {n},c{n % 7},{n + 1},")
        lines += [f"p{n}-s,Small thing {n},,{n + 1},p{n}"] * (n % 5 == 0)
    products.write_text("\n".join(lines))
    lines = ["timestamp,session_id,type,product_id,order_id,quantity,price"]
    start = 1_700_000_000
    for n in range(4_500):
        at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(start + n * 20))
        rest = f"purchase,p{n % 130},o{n // 60},1,5" if n % 30 == 0 else None
        lines.append(f"{at},s{n // 60},{rest or f'view,p{n * 7 % 120},,,'}")
    events.write_text("\n".join(lines))
    return products, events
