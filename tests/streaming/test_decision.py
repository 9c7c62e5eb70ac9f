"""The least work for a client, and the version that it gets."""

from dataclasses import replace

import pytest

from ister.streaming.decision import (
    Audio,
    Client,
    Media,
    Method,
    Video,
    best_version,
    decide,
)

HD, UHD = Video("h264", 1920, 800), Video("hevc", 3840, 1600, 10, "hdr10")
FILM = Media("mp4", 8_000_000, HD, Audio("aac", 6))
ANYTHING = Client(containers=None)
SONG = Media("flac", 900_000, None, Audio("flac", 2))
BROWSER = Client(("mp4",), ("h264", "hevc"), ("aac",), ())
TV = replace(BROWSER, video_codecs=("h264", "hevc-10"), hdr=("hdr10",))


def film(**changes):
    return replace(FILM, **changes)


DECISIONS = {
    "all is taken": (FILM, BROWSER, Method.FILE),
    "container": (film(container="matroska"), BROWSER, Method.REMUX),
    "sound": (film(audio=Audio("eac3", 6)), BROWSER, Method.CONVERT_SOUND),
    "channels": (FILM, replace(BROWSER, max_channels=2), Method.CONVERT_SOUND),
    "depth": (film(video=replace(HD, bit_depth=10)), BROWSER, Method.ENCODE),
    "a deeper decoder": (film(video=replace(HD, codec="hevc")), TV, Method.FILE),
    "hdr": (film(video=UHD), replace(TV, hdr=()), Method.ENCODE),
    "size": (film(video=UHD), replace(TV, max_width=1920), Method.ENCODE),
    "bitrate": (FILM, replace(BROWSER, max_bit_rate=4_000_000), Method.ENCODE),
    "no segment holds it": (film(video=replace(HD, copyable=False)), Client(), Method.ENCODE),
    "music over the limit": (SONG, replace(ANYTHING, max_bit_rate=320_000), Method.CONVERT_SOUND),
    "music": (SONG, ANYTHING, Method.FILE),
}


@pytest.mark.parametrize(("media", "client", "method"), DECISIONS.values(), ids=DECISIONS)
def test_least_work(media, client, method):
    assert decide(media, client) is method


SMALL_HEVC = replace(UHD, width=1920, height=1080)
VERSIONS = {
    "the best that plays": ([HD, UHD], TV, 1),
    "not one that needs an encode": ([UHD, HD], BROWSER, 1),
    "the cheapest to encode": ([UHD, SMALL_HEVC, replace(UHD, width=720, height=480)], BROWSER, 1),
    "bars make no difference": ([HD, replace(HD, height=1080)], BROWSER, 0),
}


@pytest.mark.parametrize(("videos", "client", "position"), VERSIONS.values(), ids=VERSIONS)
def test_best_version(videos, client, position):
    assert best_version([film(video=video) for video in videos], client) == position
