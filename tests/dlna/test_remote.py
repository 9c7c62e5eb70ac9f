"""Playing what lies on an FTP site or in a bucket."""

import pytest
from lxml import etree
from moto.server import ThreadedMotoServer

from ister.storage import s3_client
from tests.dlna.conftest import share
from tests.dlna.soap import titles, value
from tests.support.media import write_audio
from tests.support.s3 import Bucket
from tests.support.stand_ins import ftp_stand_in


@pytest.fixture
def bucket_inside(dlna, monkeypatch):
    """The suite's own S3 server is outside the namespace."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
    s3_client.cached_client.cache_clear()
    yield Bucket()
    s3_client.cached_client.cache_clear()
    server.stop()


def assert_plays(tv, song):
    [entry] = entries = tv.open("Shelf", "Albums", "Post")
    assert titles(entries) == ["Army of Me"]
    url = value(entry, "res")
    assert url.startswith(tv.client.url) and b"s3cret" not in etree.tostring(entry)
    whole, part = tv.fetch(url), tv.fetch(url, {"Range": "bytes=10-99"})
    assert (whole.status, whole.headers["Content-Type"], whole.body) == (200, "audio/mpeg", song)
    assert (part.status, part.body) == (206, song[10:100])
    return url


def write_song(folder):
    path = folder / "Björk/Post #1/01.mp3"
    return write_audio(path, title="Army of Me", artist="Björk", album="Post").read_bytes()


def test_playing_from_ftp(dlna, tmp_path):
    song = write_song(tmp_path / "music")
    with ftp_stand_in(tmp_path) as site:
        share(f"{site}/music", "music")
        tv = dlna.connect()
        url = assert_plays(tv, song)
    assert tv.fetch(url).status == 502


def test_playing_from_s3(dlna, tmp_path, bucket_inside):
    song = write_song(tmp_path)
    bucket_inside.put_folder(tmp_path, "music/")
    share(f"{bucket_inside.url}/music", "music")
    tv = dlna.connect()
    url = assert_plays(tv, song)
    bucket_inside.empty()
    assert tv.fetch(url).status == 404
