"""What `doctor` says about DLNA."""

from ipaddress import ip_interface

import pytest

from dlna import doctor
from dlna.upnp.guards import Link
from ister.catalog.models import Library

CASES = {
    "nothing shared": (False, "192.168.1.5/24", "ok", "No library is shared"),
    "a home network": (True, "192.168.1.5/24", "ok", "Films shared with 192.168.1.0/24"),
    "only a public address": (True, "93.184.216.34/24", "warning", "dlna_allow"),
}


@pytest.mark.parametrize(("shared", "address", "level", "words"), CASES.values(), ids=CASES)
def test_finding(db, monkeypatch, shared, address, level, words):
    Library.objects.create(name="Films", type="movie", dlna=shared)
    monkeypatch.setattr(doctor, "list_links", lambda: [Link(2, ip_interface(address))])
    [finding] = doctor.check_dlna()
    assert finding.level == level and words in finding.message
