import io
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.support.installation import Installation

RELEASE = "da9104f"


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The command line of the released version."""
    root = Path(__file__).parents[2]
    archive = subprocess.run(["git", "archive", RELEASE], cwd=root, capture_output=True)
    if archive.returncode:
        pytest.skip("This copy lacks the released version. Run `git fetch --unshallow`")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as sources:
        sources.extractall(folder, filter="data")
    return [sys.executable, str(folder / "manage.py")]


@pytest.fixture
def ister(tmp_path):
    """Without tables, which the released version makes."""
    with Installation(tmp_path / "data") as installation:
        installation.data_dir.mkdir()
        yield installation
