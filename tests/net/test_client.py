"""The outbound client against real servers on loopback."""

import gzip
import itertools
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ister.net import client
from ister.net.errors import RefusedError, RemoteError, StatusError, TooLargeError
from tests.support.stand_ins import (
    PUBLIC_HOST,
    Answer,
    WebStandIn,
    ftp_stand_in,
    pretend_public,
    redirect,
    write_certificate,
)

DATA = bytes(range(256)) * 4096


@pytest.fixture
def web():
    with WebStandIn({"/data": DATA, "/whole": Answer(DATA, ranges=False)}) as server:
        yield server


@pytest.fixture
def public(monkeypatch):
    pretend_public(monkeypatch)
    with WebStandIn({"/data": b"public"}, host=PUBLIC_HOST) as server:
        yield server


def test_sends_method_headers_and_body(web):
    web.routes["/echo"] = lambda seen: Answer(seen.body, 201, {"X-Id": seen.headers["x-key"]})
    reply = client.fetch(web.url("/echo"), method="PUT", headers={"X-Key": "7"}, body=DATA)
    assert (reply.status, reply.headers["x-id"], reply.body) == (201, "7", DATA)
    assert web.seen[0].method == "PUT"


def test_signed_query_travels_unchanged_and_spaces_are_escaped(web):
    web.routes["*"] = b""
    client.fetch(web.url("/a b/é?sig=a%2fb+c==&x=/../~"))
    assert web.seen[0].target == "/a%20b/%C3%A9?sig=a%2fb+c==&x=/../~"


def test_error_keeps_the_reply_and_hides_secrets(web):
    web.routes["/busy"] = Answer(b"later", 429, {"Retry-After": "3"})
    with pytest.raises(StatusError) as caught:
        client.fetch(web.url("/busy?key=t0ken", login="anna:s3cret"))
    error = caught.value
    assert (error.status, error.headers["retry-after"], error.body) == (429, "3", b"later")
    assert str(error) == web.url("/busy?key=***: the server answered 429 Too Many Requests")


def test_limit_counts_decompressed_bytes(web):
    web.routes["/packed"] = Answer(gzip.compress(DATA), headers={"Content-Encoding": "gzip"})
    assert client.fetch(web.url("/packed"), max_bytes=len(DATA)).body == DATA
    with pytest.raises(TooLargeError, match="100,000 bytes"):
        client.fetch(web.url("/packed"), max_bytes=100_000)


@pytest.mark.parametrize("url", ["file:///a", "gopher://127.0.0.1/", "/a/b", ""])
def test_other_schemes_are_refused(url):
    with pytest.raises(RefusedError):
        client.fetch(url)


def test_redirect_keeps_secrets_on_their_own_host(web, public):
    web.routes |= {"/a": redirect(web.url("/b")), "/b": redirect(public.url("/data"))}
    reply = client.fetch(web.url("/a", login="anna:p@ss"), headers={"X-Token": "t"})
    assert (reply.body, reply.url, reply.public) == (b"public", public.url("/data"), True)
    assert {"authorization", "x-token"} <= web.seen[1].headers.keys()
    assert not {"authorization", "x-token"} & public.seen[0].headers.keys()


def test_redirect_loops_end(web):
    web.routes["/a"] = redirect("a")
    with pytest.raises(RemoteError, match="more than 10 redirects"):
        client.fetch(web.url("/a"))


def test_public_host_cannot_send_us_to_a_private_one(web, public):
    assert not client.fetch(web.url("/data")).public  # leaves a connection open
    public.routes["/in"] = redirect(web.url("/data"))
    with pytest.raises(RefusedError, match="private address"):
        client.fetch(public.url("/in"))
    with pytest.raises(RefusedError):
        client.fetch(web.url("/data"), public_only=True)
    assert web.count("/data") == 1
    assert client.fetch(public.url("/data"), public_only=True).body == b"public"


@pytest.mark.parametrize("path", ["/data", "/whole"])
@pytest.mark.parametrize(("start", "length"), [(0, None), (700_000, None), (300_001, 400_000)])
def test_stream_gives_the_asked_part(web, path, start, length):
    with client.stream(web.url(path), start=start, length=length) as stream:
        assert stream.size == len(DATA)
        assert b"".join(stream) == DATA[start:][:length]


def test_endless_stream_comes_in_bounded_pieces(web):
    web.routes["/live"] = Answer(itertools.repeat(DATA))
    with client.stream(web.url("/live")) as stream:
        assert stream.size is None
        assert max(map(len, itertools.islice(stream, 20))) <= 4 * len(DATA)


def test_stalled_stream_fails(web):
    release = threading.Event()
    web.routes["/stall"] = Answer(itertools.chain([b"a"], iter(release.wait, True)))
    with pytest.raises(RemoteError, match="silent for"):
        list(client.stream(web.url("/stall"), stall_timeout_s=0.1))
    release.set()


def test_old_radio_server_is_understood():
    def answer(listener):
        with listener.accept()[0] as connection:
            connection.recv(4096)
            connection.sendall(b"ICY 200 OK\r\nicy-name: Jazz\r\n\r\nsound")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, args=(listener,), daemon=True).start()
        reply = client.fetch(f"http://127.0.0.1:{listener.getsockname()[1]}/")
    assert (reply.status, reply.headers["icy-name"], reply.body) == (200, "Jazz", b"sound")


def test_threads_get_their_own_replies(web):
    web.routes["*"] = lambda seen: seen.path
    paths = [f"/{number}" for number in range(60)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda p: client.fetch(web.url(p)).body.decode(), paths)) == paths


@pytest.mark.parametrize("tls", [False, True], ids=["ftp", "ftps"])
def test_ftp_part_and_missing_file(tmp_path, monkeypatch, tls):
    (tmp_path / "a b.bin").write_bytes(DATA)
    certificate = write_certificate(tmp_path / "key.pem") if tls else None
    with ftp_stand_in(tmp_path, certificate=certificate) as url:
        if tls:
            with pytest.raises(RemoteError, match="certificate"):
                client.fetch(f"{url}/a b.bin")
            monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with client.stream(f"{url}/a b.bin", start=1000, length=50) as stream:
            assert (stream.size, b"".join(stream)) == (len(DATA), DATA[1000:1050])
        with pytest.raises(StatusError, match="no such file") as caught:
            client.fetch(f"{url}/none")
    assert "s3cret" not in str(caught.value)
