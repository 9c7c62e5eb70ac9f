"""What the API says about a scanned video file."""

import io

import av
import pytest

from tests.support.catalog import scan
from tests.support.media import write_bytes, write_video

FILE = """{ movies { content { mediaFile { size bitrate hdr
    chapters { title startInMilliseconds endInMilliseconds }
    mediaFileStreams { codecName } } } } }"""


def described(ask, folder):
    scan(folder, "movie")
    return ask(FILE)["content"][0]["mediaFile"][0]


def hevc(format, transfer):
    """As in many remuxes, only the video itself names its transfer, and not the container."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=format) as container:
        video = container.add_stream("libx265", rate=1, width=64, height=64, pix_fmt="yuv420p10le")
        video.options = {"preset": "ultrafast", "x265-params": f"transfer={transfer}:log-level=0"}
        for number in range(3):
            frame = av.VideoFrame(64, 64, "yuv420p10le")
            frame.pts = number
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
    return buffer.getvalue()


def test_bitrate_and_chapters(ask, tmp_path):
    write_video(tmp_path / "Film.mkv", seconds=4, chapters=[(0, "Start"), (3, "End")])
    file = described(ask, tmp_path)
    assert (file["bitrate"], file["hdr"]) == (pytest.approx(file["size"] * 2, rel=0.05), None)
    assert [tuple(mark.values()) for mark in file["chapters"]] == [
        ("Start", 0, 3000),
        ("End", 3000, 4000),
    ]


@pytest.mark.parametrize(
    ("format", "name", "transfer", "expected"),
    [
        ("matroska", "Film.mkv", "smpte2084", "HDR10"),
        ("mp4", "Film.mp4", "arib-std-b67", "HLG"),
        ("mpegts", "Film.ts", "smpte2084", "HDR10"),
        ("matroska", "Film.mkv", "bt709", None),
    ],
)
def test_hdr(ask, tmp_path, format, name, transfer, expected):
    write_bytes(tmp_path / name, hevc(format, transfer))
    assert described(ask, tmp_path)["hdr"] == expected


def test_dolby_vision_profile_5(ask, tmp_path):
    data = hevc("mp4", "unknown")
    at = data.index(b"btrt")  # An optional box beside the codec's, which makes room.
    write_bytes(tmp_path / "Film.mp4", data[:at] + b"dvcC\x01\x00\x0a\x35\x00" + data[at + 9 :])
    assert described(ask, tmp_path)["hdr"] == "DOLBY_VISION"


def test_webvtt_as_mkvmerge_stores_it_has_its_name(ask, tmp_path):
    data = write_video(tmp_path / "Film.mkv", subtitles=["eng"]).read_bytes()
    # The longer name takes two bytes from the track's UID, so that no size changes.
    start, end = (
        data.rindex(b"\x73\xc5\x88", 0, data.index(b"S_TEXT/UTF8")),
        data.index(b"S_TEXT/UTF8"),
    )
    shorter_uid = b"\x73\xc5\x86" + data[start + 5 : end - 1]
    write_bytes(
        tmp_path / "Film.mkv", data[:start] + shorter_uid + b"\x8dS_TEXT/WEBVTT" + data[end + 11 :]
    )
    assert {"codecName": "webvtt"} in described(ask, tmp_path)["mediaFileStreams"]
