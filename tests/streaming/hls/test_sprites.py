"""Bitmap subtitles keep their colours, places and times on the sheets."""

import io
import json
import struct
from types import SimpleNamespace

import av
import pytest
from PIL import Image

from ister.streaming.hls import tasks
from ister.streaming.hls.making.bitmaps import BitmapDecoder, StoredPacket, sprite_files
from ister.streaming.hls.making.child import steps


def pgs(start_ms, box=None, *, forced=False):
    """A display set with one half-transparent red box, or with nothing."""
    head = struct.pack(">HHBHBBBB", 1920, 1080, 0x10, 0, 0x80, 0, 0, bool(box))
    segments = [(0x16, head)]
    if box:
        x, y, width, height = box
        pixels = (b"\0" + struct.pack(">HB", 0xC000 | width, 1) + b"\0\0") * height
        size = (len(pixels) + 4).to_bytes(3) + struct.pack(">HH", width, height)
        segments = [
            (0x16, head + struct.pack(">HBBHH", 0, 0, 0x40 * forced, x, y)),
            (0x14, bytes([0, 0, 1, 63, 240, 102, 128])),
            (0x15, b"\0\0\0\xc0" + size + pixels),
        ]
    data = b"".join(struct.pack(">BH", k, len(body)) + body for k, body in [*segments, (0x80, b"")])
    return StoredPacket(start_ms, 0, data)


def vobsub(start_ms):
    """Two rows of three pixels in the second palette colour, forced, for 91 ticks."""
    show = bytes.fromhex(
        "001c 00 03 0010 04 00f0 05 00a00c 014015 06 0004 0005 ff".replace(" ", "")
    )
    data = bytes.fromhex("0024 0006 d0 d0 0000") + show + bytes.fromhex("005b 001e 02 ff")
    return StoredPacket(start_ms, 0, data.replace(b"\0\x1c", b"\0\x1e"))


def sheets(codec, packets, header=None):
    context = av.CodecContext.create(codec, "r")
    context.extradata = header
    decoder = BitmapDecoder(SimpleNamespace(codec_context=context), (720, 576))
    files = dict(sprite_files(decoder, packets, "bsub_7"))
    return json.loads(files["bsub_7.json"]), files


def picture(index, files, cue):
    sheet = Image.open(io.BytesIO(files[index["sheets"][cue["sheet"]]]))
    return sheet.crop((cue["sx"], cue["sy"], cue["sx"] + cue["w"], cue["sy"] + cue["h"]))


def test_pgs_cue_ends_where_the_screen_is_cleared_or_replaced():
    damaged = StoredPacket(1500, 0, b"\x16\0\2ab")
    packets = [
        pgs(1000, (10, 20, 30, 40), forced=True),
        damaged,
        pgs(2000, (1, 2, 8, 8)),
        pgs(9000),
    ]
    index, files = sheets("pgssub", packets)
    assert index == {
        "version": 1,
        "width": 1920,
        "height": 1080,
        "sheets": ["bsub_7_00.png"],
        "cues": [
            {"s": 1000, "e": 2000, "x": 10, "y": 20, "w": 30, "h": 40}
            | {"sheet": 0, "sx": 0, "sy": 0, "forced": True},
            {"s": 2000, "e": 9000, "x": 1, "y": 2, "w": 8, "h": 8}
            | {"sheet": 0, "sx": 32, "sy": 0, "forced": False},
        ],
    }
    [(_, colour)] = picture(index, files, index["cues"][0]).getcolors()
    assert colour == pytest.approx((255, 0, 0, 128), abs=1)


def test_full_sheet_is_followed_by_another():
    index, files = sheets("pgssub", [pgs(n * 1000, (0, 0, 1100, 900)) for n in range(3)])
    assert [(cue["sheet"], cue["sy"]) for cue in index["cues"]] == [(0, 0), (0, 902), (1, 0)]
    assert all(len(picture(index, files, cue).getcolors()) == 1 for cue in index["cues"])


def test_vobsub_takes_colours_and_size_from_its_header():
    header = b"size: 720x480\npalette: 000000, 20c040" + b", 000000" * 14 + b"\n"
    index, files = sheets("dvdsub", [vobsub(5000)], header)
    [cue] = index["cues"]
    assert (index["width"], index["height"]) == (720, 480)
    assert [cue[key] for key in ("s", "e", "x", "y", "forced")] == [5000, 6035, 10, 20, True]
    assert picture(index, files, cue).getcolors() == [(6, (0x20, 0xC0, 0x40, 255))]


@pytest.mark.parametrize(
    ("name", "canvas"), [("subtitles_pgs.mkv", (2048, 858)), ("subtitles_vobsub.mkv", (960, 720))]
)
def test_public_samples(samples, tmp_path, name, canvas):
    with (samples / "video" / name).open("rb") as stream:
        made = steps(stream, tasks.DrawSprites(1, "bsub_7", (640, 360)), 0, tmp_path)
        files = dict(next(made))
    index = json.loads(files["bsub_7.json"])
    assert (index["width"], index["height"]) == canvas
    assert index["cues"]
    for cue in index["cues"]:
        assert 0 <= cue["s"] < cue["e"] <= 7000
        assert picture(index, files, cue).getextrema()[3] == (0, 255)
