"""Text subtitle streams of every codec become the same clean SRT."""

import io

import pytest

from ister.media import embedded_subtitles
from ister.media.embedded_subtitles import extract_subtitles
from ister.media.matroska import text_tracks_only
from tests.support.films import subtitled

HEAD = "1\n00:00:01,000 --> 00:00:02,500\n"
GREEK = "Καλημέρα, τι κάνεις σήμερα; Ο καιρός είναι πολύ ωραίος και θα πάμε στη θάλασσα."


@pytest.fixture(autouse=True)
def any_file_is_worth_skipping_through(monkeypatch):
    monkeypatch.setattr(embedded_subtitles, "MIN_BYTES_PER_S_TO_SKIP", 0)


def both_ways(data):
    results = extract_subtitles(io.BytesIO(data))
    assert extract_subtitles(io.BytesIO(data), seeks_are_cheap=True) == results
    return results


def extracted(*tracks, format="matroska"):
    return both_ways(subtitled(tracks, format))


def timed_text(text):
    return len(text.encode()).to_bytes(2) + text.encode()


TEXTS = {
    "subrip": ("subrip", "Één, 二\r\nthree".encode(), "Één, 二\nthree"),
    "italics stay": ("subrip", b'<font color="red"><i>Far</i></font> off', "<i>Far</i> off"),
    "a blank line would end the cue": ("subrip", b"One\n\nTwo", "One\nTwo"),
    "legacy encoding": ("subrip", GREEK.encode("cp1253"), GREEK),
    "ass": ("ass", rb"0,0,Default,,0,0,0,,{\an8\fs20}Well, well\NThen", "{\\an8}Well, well\nThen"),
    "ass style": ("ass", b"0,0,Thought,,0,0,0,,Hmm", "<i>Hmm</i>"),
    "italics left open": ("ass", rb"0,0,Default,,0,0,0,,{\i1}Far off", "<i>Far off</i>"),
    "webvtt": ("webvtt", b"<v Ann>Salt &amp; <i>pepper</i>", "Salt & <i>pepper</i>"),
    "mov_text": ("mov_text", timed_text("Één\ntwee"), "Één\ntwee"),
}


@pytest.mark.parametrize(("codec", "payload", "text"), TEXTS.values(), ids=TEXTS)
def test_text(codec, payload, text):
    format = "mp4" if codec == "mov_text" else "matroska"
    (result,) = extracted((codec, [(1000, 2500, payload)]), format=format)
    assert result.srt.decode() == f"{HEAD}{text}\n\n"


def test_drawings_and_repeated_layers_are_left_out():
    events = [b"Sign", rb"{\bord3}Sign", rb"{\p1}m 0 0 l 9 9{\p0}"]
    cues = [(1000, 2500, b"0,0,Default,,0,0,0,," + event) for event in events]
    assert extracted(("ass", cues))[0].srt.decode() == f"{HEAD}Sign\n\n"


def test_a_failed_stream_leaves_the_others_whole():
    bad, empty, good = extracted(
        ("subrip", [(0, 900, bytes(range(256)))]),
        ("subrip", []),
        ("subrip", [(1000, 2500, b"Fine")]),
    )
    assert (bad.stream_index, bad.srt, "damaged" in bad.failure) == (1, b"", True)
    assert (empty.srt, empty.failure) == (b"", None)
    assert (good.stream_index, good.srt.decode()) == (3, f"{HEAD}Fine\n\n")


def test_skipping_leaves_the_video_out_and_damage_to_ffmpeg():
    data = subtitled([("subrip", [(0, 900, b"Early"), (3000, 3900, b"Late")])])
    assert len(text_tracks_only(io.BytesIO(data)).read()) < len(data) / 4
    cut_off = data[: len(data) // 2]
    assert text_tracks_only(io.BytesIO(cut_off)) is None
    assert both_ways(cut_off)[0].srt.endswith(b"Early\n\n")


SAMPLES = {
    "sample_with_srt.mkv": [b"This is the first subtitle."],
    "sample_with_ssa_subtitles.mkv": [b"This is the first subtitle."],
    "sample_with_vtt_subtitles.mkv": [b"This is the first subtitle."],
    "subtitles.mkv": [b"<i>Big Buck Bunny</i>"] * 2,
    "subtitles_pgs.mkv": [],
    "subtitles_vobsub.mkv": [],
}


@pytest.mark.parametrize(("name", "first_lines"), SAMPLES.items(), ids=SAMPLES)
def test_public_samples(samples, name, first_lines):
    results = both_ways((samples / "video" / name).read_bytes())
    assert [result.srt.splitlines()[2] for result in results] == first_lines
