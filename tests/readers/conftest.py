from ctypes.util import find_library

import pytest


@pytest.fixture(scope="session")
def libarchive():
    if not find_library("archive"):
        pytest.skip("libarchive is not installed")
    return pytest.importorskip("libarchive")
