"""A full disk."""

import os

import pytest

from ister.errors import IsterError
from tests.console.conftest import Visitor
from tests.support.catalog import run


@pytest.mark.parametrize(("blocks", "inodes"), [(10, 500), (900_000, 0)])
def test_a_full_disk_shows_on_home_and_in_health_and_doctor(admin, monkeypatch, blocks, inodes):
    owner = Visitor(admin)
    assert owner.client.get("/health").json() == {"status": "ok"}
    disk = os.statvfs_result((4096, 4096, 10**6, blocks, blocks, 1000, inodes, inodes, 0, 255))
    monkeypatch.setattr(os, "statvfs", lambda path: disk)
    monkeypatch.setattr("ister.server.management.commands.doctor.run_checks", list)
    assert owner.client.get("/health").json()["problems"][0]["code"] == "disk-full"
    assert "The disk is full" in owner.open("/")
    with pytest.raises(IsterError, match="1 of the checks failed"):
        run("doctor")
