import os
from unittest import mock

import pytest

from shopplug.demo import prepare


@pytest.fixture(autouse=True)
def own_environment():
    """The demo sets variables of its own, which must not outlive a test."""
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture(scope="session")
def sample_file(tmp_path_factory):
    """The sample shop, simulated once."""
    folder = tmp_path_factory.mktemp("sample")
    with mock.patch.dict(os.environ):
        prepare("http://127.0.0.1:8000", folder, db=folder / "kept.db")
    return folder / "kept.db"


@pytest.fixture
def sample_copy(sample_file, tmp_path):
    from shopplug import Shop

    path = tmp_path / "copy.db"
    Shop(sample_file).backup(path)
    Shop(path).model_path.write_bytes(Shop(sample_file).model_path.read_bytes())
    return path
