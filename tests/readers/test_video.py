import io
import random

import av
import pytest
from mutagen import mp4

from ister.media.covers import read_cover
from ister.media.facts import ChapterMark, UnreadableError
from tests.streaming.hls.clips import clip
from tests.support.media import VIDEO_FORMATS, picture_bytes, write_video
from tests.support.reading import facts_from, facts_of


@pytest.mark.parametrize("extension", VIDEO_FORMATS)
def test_every_container(tmp_path, extension):
    facts = facts_of(write_video(tmp_path / f"a.{extension}", audio_languages=[None]))
    assert (facts.width, facts.height) == (64, 48)
    assert facts.duration_ms == pytest.approx(1000, abs=400)
    assert [(s.type, s.sample_rate) for s in facts.streams] == [("video", None), ("audio", 48000)]


PIECES = {
    "steady": [(3600, 30)],
    "joined": [(0, 10)] * 3,
    "short first piece": [(0, 4), (0, 26)],
    "broadcast": [(3600, 10), (10, 10), (9000, 10)],
}


@pytest.mark.parametrize("pieces", PIECES.values(), ids=PIECES)
def test_length_of_a_recording_whose_timestamps_restart(pieces):
    clips = (clip("mpegts", sounds=("mp2",), start_s=at, seconds=length) for at, length in pieces)
    assert facts_from(b"".join(clips), "a.ts").duration_ms == pytest.approx(30_000, abs=200)


def test_streams_chapters_and_title(tmp_path):
    path = write_video(
        tmp_path / "a.mkv",
        title="Harbour",
        audio_languages=["ger", "und"],
        subtitles=["nl"],
        chapters=[(0, "Intro"), (0.4, "Story")],
    )
    facts = facts_of(path)
    assert [(s.index, s.codec, s.language) for s in facts.streams] == [
        (0, "h264", None),
        (1, "aac", "deu"),
        (2, "aac", None),
        (3, "subrip", "nld"),
    ]
    assert facts.chapters[0] == ChapterMark(0, 400, "Intro")
    assert (facts.format, facts.tags.title) == ("matroska", "Harbour")


def _mp4_with_cover(tmp_path):
    file = mp4.MP4(write_video(tmp_path / "a.mp4"))
    file["covr"] = [mp4.MP4Cover(picture_bytes())]
    file.save()
    return tmp_path / "a.mp4"


def _mkv_with_cover(tmp_path):
    with (
        av.open(write_video(tmp_path / "b.mkv")) as source,
        av.open(tmp_path / "a.mkv", "w") as out,
    ):
        video = out.add_stream_from_template(source.streams[0])
        out.add_attachment("small_cover.jpg", "image/jpeg", picture_bytes((8, 8)))
        out.add_attachment("cover.jpg", "image/jpeg", picture_bytes())
        for packet in source.demux():
            if packet.size:
                packet.stream = video
                out.mux(packet)
    return tmp_path / "a.mkv"


@pytest.mark.parametrize("write", [_mp4_with_cover, _mkv_with_cover])
def test_an_attached_picture_is_a_cover_and_no_video(tmp_path, write):
    path = write(tmp_path)
    facts = facts_of(path)
    assert ([stream.codec for stream in facts.streams], facts.has_cover) == (["h264"], True)
    assert read_cover(path.name, io.BytesIO(path.read_bytes())) == picture_bytes()


@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile other.ts\n",
    ],
    ids=["hls", "concat"],
)
def test_a_list_of_other_files_is_no_video(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UnreadableError):
        facts_from(text.format(write_video(tmp_path / "other.ts")), "a.mkv")


@pytest.mark.parametrize(
    "data",
    [random.Random(1).randbytes(50_000), b"\x1a\x45\xdf\xa3", b"notes", picture_bytes()],
    ids=["noise", "magic alone", "text", "picture"],
)
def test_garbage_fails(data):
    with pytest.raises(UnreadableError, match="Copy the file again"):
        facts_from(data, "a.mkv")


PUBLIC = {
    "hdr": ["mpeg4", "vorbis"],
    "sample_with_chapters": ["h264", "aac"],
    "sample_with_srt": ["h264", "ac3", "subrip"],
    "sample_with_ssa_subtitles": ["h264", "ac3", "ass"],
    "simple": ["vp9", "vorbis"],
    "subtitles_pgs": ["av1", "hdmv_pgs_subtitle", "hdmv_pgs_subtitle"],
    "subtitles_vobsub": ["av1", "dvd_subtitle", "dvd_subtitle"],
}


@pytest.mark.parametrize(("name", "codecs"), PUBLIC.items())
def test_public_samples(samples, name, codecs):
    assert [s.codec for s in facts_of(samples / "video" / f"{name}.mkv").streams] == codecs


@pytest.mark.parametrize("extension", ["mkv", "mp4"])
@pytest.mark.parametrize(("transfer", "kind"), [(1, None), (16, "hdr10"), (18, "hlg")])
def test_the_header_says_whether_a_video_is_hdr(tmp_path, extension, transfer, kind):
    path = tmp_path / f"film.{extension}"
    with av.open(path, "w") as container:
        video = container.add_stream("libx264", rate=10, width=64, height=48)
        codec = video.codec_context
        codec.color_trc, codec.color_primaries, codec.colorspace = transfer, 9, 9
        container.mux([*video.encode(av.VideoFrame(64, 48, "yuv420p")), *video.encode(None)])
    assert facts_of(path).hdr == kind
