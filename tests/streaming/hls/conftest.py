"""A scanned film behind the real HTTP front."""

from dataclasses import dataclass

import pytest

from ister.accounts.tokens import create_stream_token
from ister.catalog.models import File
from ister.streaming.hls.service import encoders
from tests.streaming.hls.clips import clip
from tests.support.catalog import scan
from tests.support.client import Client
from tests.support.media import write_bytes

CUES = ((2000, 3000, "First <i>one</i>"), (29_000, 31_000, "Across"), (33_000, 34_000, "A & B"))
SIDECAR = "1\r\n00:00:05,000 --> 00:00:06,000\r\nDéjà vu, à côté\r\n".encode("utf-16")


@dataclass
class Served:
    server: Client
    file: File
    token: str
    item_id: int | None = None

    @property
    def id(self):
        return self.file.pk if self.item_id is None else f"{self.file.pk}-{self.item_id}"

    def path(self, name, query=""):
        return f"/hls/{self.id}/{name}?token={self.token}{query}"

    def get(self, name, query=""):
        return self.server.get(self.path(name, query))

    def follow(self, uri):
        reply = self.server.get(f"/hls/{self.id}/{uri}")
        assert reply.status == 200, reply.body
        return reply.body


@pytest.fixture
def serve(server, user, tmp_path):
    def scanned(name, library_type="folder"):
        scan(tmp_path, library_type)
        return Served(server, File.objects.get(path=name), create_stream_token(user)[0])

    yield scanned
    encoders().stop()


@pytest.fixture
def film(serve, tmp_path):
    name = "Film (2020)/Film (2020).mkv"
    write_bytes(tmp_path / name, clip(sounds=("aac", "mp2"), seconds=36, cues=CUES))
    write_bytes(tmp_path / "Film (2020)/Film (2020).fr.srt", SIDECAR)
    return serve(name, "movie")
