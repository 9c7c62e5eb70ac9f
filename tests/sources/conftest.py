"""Fixtures for the tests of sources."""

import pytest

from ister.net import probe
from tests.support.stand_ins import WebStandIn


@pytest.fixture
def web():
    probe.cache.clear()  # Ports come round again.
    with WebStandIn() as server:
        yield server
