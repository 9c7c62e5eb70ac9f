"""Fixtures for every test."""

import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from ister.accounts.users import add_user
from ister.catalog.nodes import this_node
from ister.catalog.queries import paging
from ister.catalog.stores import own_directory
from tests.support import loopback
from tests.support.installation import Installation
from tests.support.live import live_front

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")
loopback.refuse_other_addresses()
gc.set_threshold(50_000, 20, 100)  # With the default, collecting takes about 8% of the time.


def pytest_configure(config):
    config.addinivalue_line("markers", "browser: drives Chromium")


def pytest_itemcollected(item):
    """Mark the tests that drive Chromium. One worker runs a module's, so that it starts once."""
    if "browser" in item.fixturenames:
        item.add_marker("browser")
        item.add_marker(pytest.mark.xdist_group(item.module.__name__))


@pytest.fixture(autouse=True)
def data_dir(tmp_path_factory, monkeypatch):
    """Each test has its own data folder, and so its own cache and ister.toml."""
    folder = tmp_path_factory.mktemp("data")
    monkeypatch.setenv("ISTER_DATA_DIR", str(folder))
    this_node.cache_clear()
    own_directory.cache_clear()
    paging.forget_lists()  # Ids and revisions start again in each test.
    return folder


@pytest.fixture(scope="session")
def samples():
    if not os.environ.get("ISTER_TEST_SAMPLES"):
        pytest.skip("ISTER_TEST_SAMPLES does not name the public sample files")
    return Path(os.environ["ISTER_TEST_SAMPLES"])


@pytest.fixture
def admin(db):
    return add_user("admin", password="admin's password", is_admin=True)


@pytest.fixture
def user(db):
    return add_user("user", password="user's password")


@pytest.fixture
def server(transactional_db):
    """The real HTTP front on a loopback port, on the test's database. No worker runs."""
    with live_front() as client:
        yield client


@pytest.fixture
def bucket():
    """An empty S3 bucket on the default connection. Ask for it before `ister`."""
    from tests.support.s3 import new_bucket

    with new_bucket() as made:
        yield made


@pytest.fixture
def ister(tmp_path_factory):
    """An installation of its own, used through real `ister` processes."""
    with Installation(tmp_path_factory.mktemp("installation"), migrated=True) as installation:
        yield installation
