"""Subtitle and audio files as tracks of their videos."""

import pytest
from django.urls import reverse

from ister.catalog.models import Item, Stream
from ister.media.matroska import language_tags
from tests.api.conftest import Caller
from tests.console.conftest import Visitor
from tests.support.catalog import files, scan
from tests.support.media import write_audio, write_bytes, write_video

SRT = b"1\n00:00:00,000 --> 00:00:01,000\nHello\n"
CUE = "timestamp: 00:00:00:000, filepos: 000000000"
IDX = f"# VobSub index file, v7\nid: en, index: 0\n{CUE}\nid: de, index: 1\nid: fr, index: 2\n{CUE}"
PACK = b"\0\0\x01\xba" + bytes(60)

LABELS = {
    "en.Commentary": {"language": "eng", "title": "Commentary"},
    "de.forced.Signs": {"language": "deu", "title": "Signs", "forced": True},
    "Director's notes.fr": {"language": "fra", "title": "Director's notes"},
    "English Commentary": {"language": "eng", "title": "English Commentary"},
    "default.de": {"language": "deu", "default": True},
    "en.hi": {"language": "eng", "sdh": True},
    "zht": {"language": "zho", "script": "Hant"},
    "zh-Hans": {"language": "zho", "script": "Hans"},
    "zh-Hant-HK": {"language": "zho", "script": "Hant", "region": "HK"},
    "zh-TW": {"language": "zho", "region": "TW"},
    "es-MX": {"language": "spa", "region": "MX"},
    "es-419.forced": {"language": "spa", "region": "419", "forced": True},
    "pob": {"language": "por", "region": "BR"},
    "pt": {"language": "por"},
    "Portuguese (Brazil)": {"language": "por", "region": "BR"},
    "sr-Latn": {"language": "srp", "script": "Latn"},
}


def external(path):
    """Return what the video's external streams state."""
    streams = [stream for stream in files()[path]["streams"] if stream.pop("external")]
    return [{key: value for key, value in stream.items() if value} for stream in streams]


@pytest.mark.parametrize("name", ["Aliens (1986)", "Aliens", "Aliens.1986.1080p.x264-GRP"])
def test_a_subtitle_keeps_what_its_name_says_and_goes_to_its_own_version(root, name):
    write_video(root / f"Aliens (1986)/{name}.mkv")
    write_video(root / "Aliens (1986)/Aliens (1986) - Open Matte.mkv")
    for label in LABELS:
        write_bytes(root / f"Aliens (1986)/{name}.{label}.srt", SRT)
    scan(root, "movie")
    assert external(f"Aliens (1986)/{name}.mkv") == [
        {"type": "subtitle", "codec": "subrip", **LABELS[label]}
        for label in sorted(LABELS, key="{}.srt".format)
    ]
    assert external("Aliens (1986)/Aliens (1986) - Open Matte.mkv") == []


def test_a_subtitle_that_names_no_version_is_for_all(root):
    videos = [f"Up (2009)/Up (2009) {{edition-{label}}}.mkv" for label in ("Long", "Short")]
    for video in videos:
        write_video(root / video)
    write_bytes(root / "Up (2009)/Up (2009).en.srt", SRT)
    write_bytes(root / "Up (2009)/Up {edition-Long}.fr.srt", SRT)
    write_bytes(root / "Up (2009)/Up (2009) {edition-Gone}.de.srt", SRT)
    scan(root, "movie")
    assert [[s["language"] for s in external(video)] for video in videos] == [
        ["eng", "fra"],
        ["eng"],
    ]


def test_picture_subtitles_and_audio_files_are_tracks(root):
    write_video(root / "Up (2009).mkv")
    write_audio(root / "Up (2009).en.commentary.flac")
    write_bytes(root / "Up (2009).idx", IDX.encode())
    write_bytes(root / "Up (2009).nl.sup", b"PG" + bytes(11))
    pictures = write_bytes(root / "Up (2009).sub", PACK)
    scan(root, "movie")
    assert external("Up (2009).mkv") == [
        {"type": "audio", "codec": "flac", "language": "eng", "title": "commentary"},
        {"type": "subtitle", "codec": "dvd_subtitle", "language": "eng"},
        {"type": "subtitle", "codec": "dvd_subtitle", "language": "fra"},
        {"type": "subtitle", "codec": "hdmv_pgs_subtitle", "language": "nld"},
    ]
    assert Stream.objects.get(language="fra", sidecar__isnull=False).sidecar_index == 2
    assert {row["reason"] for row in files().values()} == {None}
    pictures.unlink()
    scan(root, "movie")
    assert len(external("Up (2009).mkv")) == 2
    assert ".sub" in files()["Up (2009).idx"]["reason"]


def test_an_embedded_track_keeps_its_region(root):
    write_video(root / "Up (2009).mkv", subtitles=["pt-BR"])
    scan(root, "movie")
    stream = files()["Up (2009).mkv"]["streams"][-1]
    assert (stream["language"], stream["region"]) == ("por", "BR")


def test_matroska_states_a_region_in_a_tag_of_its_own(tmp_path):
    def element(kind, content):
        return bytes.fromhex(kind) + bytes([0x80 | len(content)]) + content

    entries = element("AE", b"") + element("AE", element("22B59D", b"zh-Hant"))
    path = write_bytes(tmp_path / "a.mkv", element("18538067", element("1654AE6B", entries)))
    with path.open("rb") as stream:
        assert language_tags(stream) == ["", "zh-Hant"]


def test_a_subtitle_that_only_numbers_its_episode_keeps_to_its_segment(root):
    for segment in "ab":
        write_video(root / f"Tide/Tide S01E01{segment} - Title.mkv")
    write_bytes(root / "Tide/S01E01b.en.srt", SRT)
    scan(root, "show")
    assert [len(external(f"Tide/Tide S01E01{each} - Title.mkv")) for each in "ab"] == [0, 1]


def test_the_api_and_the_page_show_what_a_track_is(root, user):
    write_video(root / "Up (2009).mkv")
    write_bytes(root / "Up (2009).pt-BR.default.Signs.srt", SRT)
    scan(root, "movie")
    fields = "mediaFileStreams { language script region title default external }"
    (film,) = Caller(user)(f"{{ movies {{ content {{ mediaFile {{ {fields} }} }} }} }}")["content"]
    assert film["mediaFile"][0]["mediaFileStreams"][-1] == {
        "language": "por",
        "script": None,
        "region": "BR",
        "title": "Signs",
        "default": True,
        "external": True,
    }
    page = Visitor(user).client.get(reverse("item", args=[Item.objects.get().pk]))
    assert "por-BR · Signs · default" in page.text


def test_a_text_file_with_a_videos_name_is_used_if_it_holds_subtitles(root):
    write_video(root / "Tide (2001).mkv")
    for name in ("Tide (2001).pl.txt", "Other.txt"):
        write_bytes(root / name, "[0][9]Cześć\n[10][19]Pa\n".encode("cp1250"))
    write_bytes(root / "Tide (2001).txt", b"Ripped from my own disc.")
    for n in range(2):
        write_video(root / f"Film {n}.mkv")  # So that the folder is compared again.
        scan(root, "movie")
        rows = {path: row for path, row in files().items() if path.endswith(".txt")}
        assert {path: (row["type"], row["state"]) for path, row in rows.items()} == {
            "Other.txt": ("ignored", "skipped"),
            "Tide (2001).pl.txt": ("subtitle", "ok"),
            "Tide (2001).txt": ("ignored", "skipped"),
        }
        streams = files()["Tide (2001).mkv"]["streams"]
        assert [stream["language"] for stream in streams if stream["external"]] == ["pol"]
