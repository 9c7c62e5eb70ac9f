"""Requests at each limit and one past it, sent to an `ister web` with capped memory and time."""

import resource
import socket

import pytest

from dlna.upnp.services import CONTENT_DIRECTORY
from tests.dlna.conftest import PORT, is_listening
from tests.dlna.soap import OverHttp, envelope, outputs
from tests.support.client import Client
from tests.support.installation import Installation, wait_until
from tests.support.media import write_audio

pytestmark = pytest.mark.xdist_group("capped")
MIB = 1024 * 1024
MEMORY_CAP_BYTES = 768 * MIB
CPU_CAP_S = 30
SONG = 'dc:title = "Song.mp3"'


@pytest.fixture(scope="module")
def capped(namespace, tmp_path_factory):
    media = write_audio(tmp_path_factory.mktemp("media") / "Song.mp3").parent
    with Installation(tmp_path_factory.mktemp("installation"), migrated=True) as ister:
        ister.run("library", "add", "Home", media, "--type", "folder", "--dlna")
        ister.run("scan", "--quick")
        with namespace.entered():
            server = ister.start("web", "--host", "127.0.0.1")
            resource.prlimit(server.pid, resource.RLIMIT_DATA, (MEMORY_CAP_BYTES,) * 2)
            resource.prlimit(server.pid, resource.RLIMIT_CPU, (CPU_CAP_S,) * 2)
            wait_until(is_listening)
        yield ister


@pytest.fixture
def tv(capped, namespace):
    with namespace.entered():
        yield (player := OverHttp(Client(PORT)))
        assert len(player.search(SONG)) == 1
    assert "Traceback" not in capped.log.read_text()


def search(tv, criteria):
    return tv.call("Search", ContainerID=0, SearchCriteria=criteria)


# Each row: the argument that is filled up, and what with.
FILLINGS = {
    "blanks": ("Filter", b" "),
    "elements": ("Other", b"<a/>"),
    "a filter": ("Filter", b"res@size,"),
    "a sort order": ("SortCriteria", b"+dc:title,"),
}


@pytest.mark.parametrize("is_chunked", [False, True], ids=["announced", "chunked"])
@pytest.mark.parametrize(("name", "filler"), FILLINGS.values(), ids=FILLINGS)
def test_soap_body(tv, name, filler, is_chunked):
    def post(size):
        around = envelope("Search", ContainerID=0, SearchCriteria=SONG, **{name: "|"})
        room = size - len(around) + 1
        body = around.replace(b"|", (filler * (room // len(filler))).ljust(room))
        assert len(body) == size
        action = {"SOAPACTION": f"{CONTENT_DIRECTORY.type}#Search"}
        sent = iter([body]) if is_chunked else body
        return tv.client.post(CONTENT_DIRECTORY.control_path, sent, action)

    assert outputs(post(MIB).body)["TotalMatches"] == "1"
    refusal = post(MIB + 1)
    assert (refusal.status, refusal.body) == (413, b"A SOAP body is at most 1 MiB.")


def test_search_nesting(tv):
    def nested(depth):
        return f'({SONG} and (dc:date = "1" or ' * (depth // 2) + SONG + ")" * (depth // 2 * 2)

    assert search(tv, nested(32))["TotalMatches"] == "1"
    for criteria in f"({nested(32)})", "(" * 1_000_000:
        refusal = search(tv, criteria)
        assert refusal["errorCode"] == "708"
        assert "more than 32 nested" in refusal["errorDescription"]


def test_search_conditions(tv):
    assert search(tv, " and ".join([SONG] * 256))["TotalMatches"] == "1"
    assert "more than 256" in search(tv, " and ".join([SONG] * 257))["errorDescription"]


def test_subscribers(tv):
    def ask(method="SUBSCRIBE", **headers):
        return tv.fetch(CONTENT_DIRECTORY.events_path, headers, method)

    # It never answers, which is what costs the server most.
    with socket.create_server(("127.0.0.1", 0), backlog=128) as silent:
        new = {"NT": "upnp:event", "CALLBACK": f"<http://127.0.0.1:{silent.getsockname()[1]}/>"}
        accepted = [ask(**new) for _ in range(64)]
        refusal = ask(**new)
        assert {reply.status for reply in accepted} == {200}
        assert (refusal.status, refusal.body) == (503, b"The limit is 64 subscribers.")
        assert ask("UNSUBSCRIBE", SID=accepted[0].headers["SID"]).status == 200
        assert ask(**new).status == 200
