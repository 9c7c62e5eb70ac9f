from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.faults import household
from tests.faults.rig import Rig


def pytest_assertrepr_compare(op, left, right):
    """Show only the rows in which two catalogs differ."""
    if isinstance(left, list) and isinstance(right, list) and "catalog_file" in str(right):
        surplus, lacking = set(left) - set(right), set(right) - set(left)
        return ["catalogs", *(f"+ {row}" for row in surplus), *(f"- {row}" for row in lacking)]
    return None


@pytest.fixture
def rig(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("rig")) as made:
        yield made


@pytest.fixture(scope="session")
def _undisturbed(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("home")) as rig:
        root = household.furnish(rig.folder / "Media")
        rig.run("scan", root)
        rig.add_history()
        household.rearrange(root)
        put_back = rig.checkpoint()
        steps = rig.count_steps("scan")
        yield SimpleNamespace(
            rig=rig, root=root, put_back=put_back, steps=steps, expected=rig.catalog()
        )


@pytest.fixture
def home(_undisturbed):
    """A scanned library with history, since rearranged; and the catalog that a scan should give."""
    rig, environment = _undisturbed.rig, dict(_undisturbed.rig.env)
    _undisturbed.put_back()
    rig.log.write_text("")
    with ExitStack() as rig.processes:
        yield _undisturbed
    rig.prefix, rig.env = [], environment
