"""Every action's answer or fault."""

import pytest
from lxml import etree

from dlna.upnp.services import CONNECTION_MANAGER, CONTENT_DIRECTORY, REGISTRAR
from ister.catalog.models import Library
from tests.dlna.soap import Direct, envelope, outputs, titles

pytestmark = pytest.mark.django_db

CHILDREN = {"ObjectID": "0", "BrowseFlag": "BrowseDirectChildren"}
GOOD = envelope("Browse", **CHILDREN)
FAULTS = {
    "unknown action": ("Destroy", envelope("Destroy"), 401),
    "another action in the body": ("Search", GOOD, 401),
    "no body": ("Browse", b"", 402),
    "cut short": ("Browse", GOOD[:-9], 402),
    "not UTF-8": ("Browse", GOOD.replace(b">0<", b">\xff<"), 402),
    "a DOCTYPE": (
        "Browse",
        b'<!DOCTYPE x [<!ENTITY a "0">]>' + GOOD.replace(b">0<", b">&a;<"),
        402,
    ),
    "no id": ("Browse", envelope("Browse", BrowseFlag="BrowseMetadata"), 402),
    "bad flag": ("Browse", envelope("Browse", ObjectID=0, BrowseFlag="All"), 402),
    "negative index": ("Browse", envelope("Browse", **CHILDREN, StartingIndex=-1), 402),
    "huge count": ("Browse", envelope("Browse", **CHILDREN, RequestedCount="9" * 5000), 402),
    "no such object": ("Browse", GOOD.replace(b">0<", b">f1&lt;<"), 701),
    "bad search": ("Search", envelope("Search", ContainerID=0, SearchCriteria="a b"), 708),
    "no such container": ("Search", envelope("Search", ContainerID="d1", SearchCriteria="*"), 710),
}
PAGES = {
    "zero is all": (0, 0, ["a", "B", "c"]),
    "the middle": (1, 1, ["B"]),
    "a short last page": (2, 4294967295, ["c"]),
    "past the end": (9, 5, []),
}


@pytest.mark.parametrize(("action", "body", "code"), FAULTS.values(), ids=FAULTS)
def test_fault(action, body, code):
    assert outputs(Direct().post(CONTENT_DIRECTORY, action, body))["errorCode"] == str(code)


@pytest.mark.parametrize(("start", "count", "expected"), PAGES.values(), ids=PAGES)
def test_paging(start, count, expected):
    for name in "cBax":
        Library.objects.create(name=name, type="folder", dlna=name != "x")
    reply = Direct().call("Browse", **CHILDREN, StartingIndex=start, RequestedCount=count)
    assert titles(etree.fromstring(reply["Result"])) == expected
    assert (reply["NumberReturned"], reply["TotalMatches"]) == (str(len(expected)), "3")


def test_the_small_actions():
    player = Direct()
    [root] = player.browse("0", "BrowseMetadata")
    assert root.get("parentID") == "-1"
    assert "Result" in player.call("Browse", ContainerID="15", BrowseFlag="BrowseDirectChildren")
    features = etree.fromstring(player.call("X_GetFeatureList")["FeatureList"].encode())
    assert [container.get("id") for container in features[0]] == ["A", "V", "I"]
    assert "http-get:*:audio/mpeg:*" in player.call("GetProtocolInfo", CONNECTION_MANAGER)["Source"]
    known, unknown = (
        player.call("GetCurrentConnectionInfo", CONNECTION_MANAGER, ConnectionID=n) for n in (0, 5)
    )
    assert (known["Direction"], unknown["errorCode"]) == ("Output", "706")
    assert player.call("IsAuthorized", REGISTRAR, DeviceID="") == {"Result": "1"}
