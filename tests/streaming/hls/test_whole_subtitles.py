"""Whole subtitles and their fonts, and bitmap subtitles drawn into the picture."""

import io
import re
import shutil

import av
import numpy as np
import pytest

from ister.catalog.models import Library
from ister.streaming.hls import parts
from tests.streaming.hls.clips import OFFSET_S, clip, frames_of, segments_in
from tests.streaming.hls.test_bitmap_files import sup
from tests.streaming.hls.test_sprites import pgs
from tests.support.catalog import run, scan
from tests.support.films import ASS_HEADER
from tests.support.media import write_bytes

FILM = "Film (2020).mkv"
FONT = b"OTTO" + bytes(100)
EVENTS = (
    r"Dialogue: 1,0:00:02.00,0:00:03.50,Default,Ann,0,0,0,,{\an8\fnSign}Café, open" + "\n"
    "Dialogue: 0,0:00:01.00,0:00:02.00,Thought,,0,0,0,,Hmm\n"
)
SCRIPT = ASS_HEADER.decode() + EVENTS
WEBVTT = (
    "WEBVTT\n\n00:00:01.000 --> 00:00:02.000\n<i>Hmm</i>\n\n"
    "00:00:02.000 --> 00:00:03.500 line:0\nCafé, open\n\n"
)


def muxed(subtitles, format):
    """Return a film with a subtitle file, a font and another attachment inside it."""
    buffer, packets = io.BytesIO(), []
    with (
        av.open(io.BytesIO(clip(sounds=()))) as video,
        av.open(io.BytesIO(subtitles), format=format) as text,
        av.open(buffer, "w", format="matroska") as output,
    ):
        for source in (video, text):
            stream = output.add_stream_from_template(source.streams[0])
            found = [packet for packet in source.demux() if packet.size]
            if source.format.name == "sup":
                merge = av.BitStreamFilterContext("pgs_frame_merge", source.streams[0])
                found = [whole for packet in found for whole in merge.filter(packet)]
            for packet in found:
                packet.stream, packet.time_base = stream, source.streams[0].time_base
                packets.append(packet)
        output.add_attachment("Sign.otf", "application/octet-stream", FONT)
        output.add_attachment("notes.html", "font/ttf", b"<script>")
        output.mux(sorted(packets, key=lambda p: (p.dts or 0) * p.time_base))
    return buffer.getvalue()


def get(film, name):
    return film.server.get(f"/subtitles/{film.file.pk}/{name}?token={film.token}")


def only_subtitle(film):
    return film.file.streams.get(type="subtitle").pk


@pytest.mark.parametrize("analysed", [False, True])
def test_embedded_ass_comes_whole_with_its_fonts(serve, tmp_path, analysed):
    write_bytes(tmp_path / FILM, muxed(SCRIPT.encode(), "ass"))
    film = serve(FILM, "movie")
    if analysed:
        run("analyze", "subtitles")
        assert film.file.streams.get(type="subtitle").text_path.endswith(".ass")
    assert get(film, f"{only_subtitle(film)}.ass").body.decode() == SCRIPT
    assert get(film, f"{only_subtitle(film)}.vtt").body.decode() == WEBVTT
    assert b"line:0" in film.get(f"seg_sub_{only_subtitle(film)}_00000.vtt").body
    listed = {"index": 2, "name": "Sign.otf", "mimeType": "font/otf", "size": 104}
    assert get(film, "fonts.json").json() == [listed]
    assert (get(film, "fonts/2").body, get(film, "fonts/3").status) == (FONT, 404)
    Library.objects.update(visible_to_all=False)
    names = ("fonts.json", "fonts/2", f"{only_subtitle(film)}.ass")
    assert {get(film, name).status for name in names} == {404}


def test_sidecar_is_converted_once_until_it_changes(serve, tmp_path, monkeypatch):
    write_bytes(tmp_path / FILM, clip())
    sidecar = write_bytes(tmp_path / "Film (2020).fr.ass", SCRIPT.encode("utf-16"))
    film = serve(FILM, "movie")

    def bodies():
        own = only_subtitle(film)
        replies = [get(film, f"{own}.ass"), get(film, f"{own}.vtt"), film.get(f"sub_{own}.srt")]
        return [reply.body.decode() for reply in (*replies, film.get(f"seg_sub_{own}_00000.vtt"))]

    first = bodies()
    assert first[:2] == [SCRIPT, WEBVTT]
    with monkeypatch.context() as patch:
        patch.setattr(parts, "parse_subtitles", None)
        assert bodies() == first
    sidecar.write_text(SCRIPT.replace("Hmm", "Changed"))
    scan(tmp_path, "movie")
    assert all("Changed" in body for body in bodies())


def test_sidecar_is_decoded_anew_when_its_name_says_another_language(serve, tmp_path):
    write_bytes(tmp_path / FILM, clip())
    text = "1\n00:00:01,000 --> 00:00:02,000\nΚαλημέρα, φίλε μου\n"
    sidecar = write_bytes(tmp_path / "Film (2020).fr.srt", text.encode("cp1253"))
    film = serve(FILM, "movie")

    def are_greek():
        own = only_subtitle(film)
        replies = (get(film, f"{own}.vtt"), film.get(f"seg_sub_{own}_00000.vtt"))
        return ["Καλημέρα" in reply.body.decode() for reply in replies]

    assert are_greek() == [False, False]
    sidecar.rename(tmp_path / "Film (2020).el.srt")
    scan(tmp_path, "movie")
    assert are_greek() == [True, True]


@pytest.mark.parametrize("way", ["deleted", "ignored"])
def test_sidecar_that_went_is_neither_listed_nor_served_from_the_cache(serve, tmp_path, way):
    write_bytes(tmp_path / FILM, muxed(SCRIPT.encode(), "ass"))
    sidecar = write_bytes(tmp_path / "Film (2020).fr.ass", SCRIPT.encode())
    film = serve(FILM, "movie")
    inside, beside = film.file.streams.filter(type="subtitle").order_by("index")
    assert get(film, f"{beside.pk}.vtt").status == 200
    if way == "deleted":
        sidecar.unlink()
    else:
        write_bytes(tmp_path / ".plexignore", b"*.ass\n")
    scan(tmp_path, "movie")
    assert [get(film, f"{stream.pk}.vtt").status for stream in (inside, beside)] == [200, 404]
    assert re.findall(r"stream_sub_(\d+)", film.get("master.m3u8").body.decode()) == [
        str(inside.pk)
    ]


def test_only_ass_comes_as_ass(film):
    stream = film.file.streams.filter(type="subtitle").first()
    assert [get(film, f"{stream.pk}.{form}").status for form in ("srt", "ass", "x")] == [
        200,
        404,
        404,
    ]
    assert film.get("master.m3u8", f"&burn={stream.pk}").status == 404


@pytest.mark.parametrize("place", ["inside", "beside"])
def test_burnt_in_subtitle_shows_in_its_place_and_time_also_after_a_seek(serve, tmp_path, place):
    subtitles = sup(pgs(4500, (640, 720, 640, 270))) + sup(pgs(9000))
    write_bytes(tmp_path / FILM, muxed(subtitles, "sup") if place == "inside" else clip(sounds=()))
    if place == "beside":
        write_bytes(tmp_path / "Film (2020).de.sup", subtitles)
    film = serve(FILM, "movie")
    master = film.get("master.m3u8", f"&burn={only_subtitle(film)}").body.decode()
    *others, uri = re.findall("stream_video.*", master)
    assert all("_burn" in each for each in (*others, uri))
    names = [name for _, name in segments_in(film.follow(uri))]
    red = {}
    for name in (names[2], names[1]):
        for frame in frames_of(film.follow(name)):
            pixels = frame.to_ndarray(format="rgb24").astype(int)
            is_red = pixels[..., 0] - pixels[..., 1] > 80
            if is_red.any():
                red[round((frame.time - OFFSET_S) * 10)] = np.argwhere(is_red).mean(axis=0)
    assert sorted(red) == list(range(45, 90))
    assert red[85] == pytest.approx((50, 48), abs=2)
    plain = frames_of(film.get("seg_video_360p_00001.ts").body)[-1].to_ndarray(format="rgb24")
    assert np.ptp(plain, axis=2).max() < 10


@pytest.mark.parametrize("name", ["subtitles_pgs.mkv", "subtitles_vobsub.mkv"])
def test_public_samples_are_burnt_in(serve, samples, tmp_path, name):
    shutil.copy(samples / "video" / name, tmp_path)
    film = serve(name)
    own = film.file.streams.filter(type="subtitle").first().pk
    cue = film.get(f"bsub_{own}.json").json()["cues"][0]
    burnt, plain = (
        frames_of(film.get(f"seg_video_360p{suffix}_00000.ts").body)
        for suffix in (f"_burn{own}", "")
    )
    number = next(n for n, f in enumerate(burnt) if f.time - OFFSET_S > cue["s"] / 1000 + 0.05)
    change = burnt[number].to_ndarray().astype(int) - plain[number].to_ndarray()
    assert (abs(change) > 60).sum() > 50
