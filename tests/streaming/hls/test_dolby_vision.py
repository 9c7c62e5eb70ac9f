"""Dolby Vision profile 5 is served only unchanged. The clips have its marks, not its colours."""

import io

import av
import pytest
from django.test import Client as Browser
from django.urls import reverse

from ister.catalog.models import File, Image, Item
from ister.media.hdr import ONLY_THE_ORIGINAL
from ister.streaming.decision import Client, Media, Video, best_version
from tests.streaming.hls.clips import clip
from tests.support.catalog import run
from tests.support.media import write_bytes


def declared(profile, compatibility):
    """Return an MP4 with a configuration record. Its index is last, so nothing else moves."""
    data = bytearray(clip("mp4", "libx265", (), seconds=2))
    record = bytes([1, 0, profile << 1, 0x35, compatibility << 4]).ljust(24, b"\0")
    box = (32).to_bytes(4) + (b"dvcC" if profile < 8 else b"dvvC") + record
    at = data.rindex(b"moov")
    for kind in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"hev1"):
        at = data.index(kind, at)
        data[at - 4 : at] = (int.from_bytes(data[at - 4 : at]) + len(box)).to_bytes(4)
    at = data.index(b"hvcC", at) - 4
    return bytes(data[:at] + box + data[at:])


def remuxed(data, tail=b""):
    buffer = io.BytesIO()
    with av.open(io.BytesIO(data)) as source, av.open(buffer, "w", format="matroska") as output:
        stream = output.add_stream_from_template(source.streams[0])
        for old in filter(lambda packet: packet.size, source.demux()):
            new = av.Packet(bytes(old) + tail)
            new.pts, new.dts, new.time_base = old.pts, old.dts, old.time_base
            new.stream, new.is_keyframe, new.duration = stream, old.is_keyframe, old.duration
            output.mux(new)
    return buffer.getvalue()


def undeclared():
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp4") as output:
        options = {"preset": "ultrafast", "x265-params": "log-level=0"}
        stream = output.add_stream("libx265", 10, options, width=96, height=64)
        stream.pix_fmt = "yuv420p10le"
        for frame in av.open(io.BytesIO(clip(sounds=(), seconds=2))).decode(video=0):
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    unit = bytes.fromhex("7c01 19080900 4061 80")
    return remuxed(buffer.getvalue(), len(unit).to_bytes(4) + unit)


FILES = {
    "mp4": lambda: declared(5, 0),
    "matroska": lambda: remuxed(declared(5, 0)),
    "only in the frames": undeclared,
}
NAME = "Film (2020).mkv"


@pytest.mark.parametrize("make", FILES.values(), ids=FILES)
def test_only_the_original_is_offered(serve, tmp_path, make):
    write_bytes(tmp_path / NAME, make())
    film = serve(NAME, "movie")
    assert film.file.facts.hdr == "dolby-vision"
    master = film.get("master.m3u8").body.decode()
    assert master.count("stream_video") == master.count("stream_video_copy") == 1
    assert 'CODECS="dvh1.05.01"' in master
    assert b"dvh1" in film.get("init_video_copy_fmp4.mp4").body
    for refused in (
        film.get("master.m3u8", "&hdr=hdr10"),
        film.get("master.m3u8", "&direct=false"),
        film.get("stream_video_720p.m3u8"),
        film.get("seg_video_720p_00000.ts"),
    ):
        assert "Dolby Vision profile 5" in refused.json()["detail"]
    run("analyze", "stills")
    assert not Image.objects.exists()


def test_record_reaches_the_player(serve, tmp_path):
    write_bytes(tmp_path / NAME, remuxed(declared(5, 0)))
    assert b"dvcC" in serve(NAME, "movie").get("init_video_copy_fmp4.mp4").body


def test_profile_with_an_ordinary_picture_is_converted(serve, tmp_path):
    write_bytes(tmp_path / NAME, remuxed(declared(8, 1)))
    assert serve(NAME, "movie").get("seg_video_720p_00000.ts").status == 200
    run("analyze", "stills")
    assert Image.objects.count() == 1

    # A still that was taken before the file was known for what it is.
    File.objects.update(facts_json='{"hdr":"dolby-vision"}')
    run("analyze", "stills")
    assert not Image.objects.exists()


def test_another_version_is_converted_instead():
    videos = Video("hevc", 1920, 1080, 10, "dolby-vision"), Video("hevc", 1280, 720, 10)
    versions = [Media("matroska", 1, video, None) for video in videos]
    assert best_version(versions, Client(video_codecs=["h264"])) == 1
    assert best_version(versions, Client()) == 0


def test_the_api_and_the_page_say_why(serve, user, tmp_path):
    write_bytes(tmp_path / NAME, declared(5, 0))
    client = serve(NAME, "movie").server.as_user(user)
    film = Item.objects.get(kind="movie").pk
    query = f'{{ movieById(id: "{film}") {{ mediaFile {{ hdr originalOnlyReason }} }} }}'
    [file] = client.graphql(query)["movieById"]["mediaFile"]
    assert file == {"hdr": "DOLBY_VISION", "originalOnlyReason": ONLY_THE_ORIGINAL}
    browser = Browser()
    browser.force_login(user)
    assert ONLY_THE_ORIGINAL in browser.get(reverse("item", args=[film])).text
