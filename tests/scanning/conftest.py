import pytest


@pytest.fixture
def root(db, tmp_path):
    """An empty folder to build a library in."""
    folder = tmp_path / "Library"
    folder.mkdir()
    return folder
