"""Playlist text, HLS manifests and FTP listings."""

from calendar import timegm
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ister.media.facts import UnreadableError
from ister.net import hls
from ister.storage.ftp_listing import Listed, parse_listing
from scanning.playlists import parsing
from scanning.playlists.parsing import PlaylistEntry, parse_playlist

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)

PLAYLISTS = {
    "no header": ("a.mp3\r\n\r\n  b c.mp3  ", [PlaylistEntry("a.mp3"), PlaylistEntry("b c.mp3")]),
    "old Mac line ends": ("#EXTM3U\r#EXTINF:2.5,A\ra", [PlaylistEntry("a", "A", "", 2500)]),
    "commas in attribute and title": (
        '#EXTM3U url-tvg="a,b"\n#EXTINF:-1 group-title="News, UK",One, HD\nhttp://h/1',
        [PlaylistEntry("http://h/1", "One, HD")],
    ),
    "quotes in title": ('#EXTINF:-1,12" mix, "live"\na', [PlaylistEntry("a", '12" mix, "live"')]),
    "unclosed quote": ('#EXTINF:-1 id="x,One\na', [PlaylistEntry("a", "One")]),
    "guide name for no title": ('#EXTINF:-1 tvg-name="One",\na', [PlaylistEntry("a", "One")]),
    "title ends with its entry": (
        "#extinf:0,A\n#note\na\nb",
        [PlaylistEntry("a", "A"), PlaylistEntry("b")],
    ),
    "subtitles": (
        "#DLNA-SUBTITLE:a.srt\na.mp4\n#EXTVLCOPT:sub-file=b.srt\nb.mp4",
        [PlaylistEntry("a.mp4", "", "a.srt"), PlaylistEntry("b.mp4", "", "b.srt")],
    ),
    "after the last entry": (
        "a.mp4\n#EXTINF:-1,A\n#DLNA-SUBTITLE:s",
        [PlaylistEntry("a.mp4", "A", "s")],
    ),
    "cut list keeps its last title": ("#EXTINF:-1,A\na\n#EXTINF:-1,B", [PlaylistEntry("a", "A")]),
    "copied as path": ('"C:\\a b.mp3"', [PlaylistEntry("C:\\a b.mp3")]),
    "joined lists": ("#EXTM3U\na\n\ufeff#EXTM3U\nb", [PlaylistEntry("a"), PlaylistEntry("b")]),
    "panel tag is no HLS": ('#EXTM3U\n#EXT-X-SESSION-DATA:DATA-ID="x"\na', [PlaylistEntry("a")]),
    "tag in a title is no HLS": (
        "#EXTINF:-1,On #EXT-X-KEY\na",
        [PlaylistEntry("a", "On #EXT-X-KEY")],
    ),
    "pls in number order": (
        "; mine\n[Playlist]\nfile10 = http://h/?a=b\nTITLE2=Two\nFile2=b\nLength2=3\nTitle3=Lost",
        [PlaylistEntry("b", "Two", "", 3000), PlaylistEntry("http://h/?a=b")],
    ),
    "empty": ("#EXTM3U\n", []),
}
NOT_PLAYLISTS = {
    "html": "\n<!DOCTYPE html>\nhttp://h/a.mp3",
    "plain error": "Account expired",
    "json error": '{"error": "see http://h/a.mp3"}',
    "binary": "ID3\0\0a.mp3",
}


@pytest.mark.parametrize(("text", "expected"), PLAYLISTS.values(), ids=PLAYLISTS)
def test_entries(text, expected):
    assert list(parse_playlist(text).entries) == expected


@pytest.mark.parametrize("text", NOT_PLAYLISTS.values(), ids=NOT_PLAYLISTS)
def test_other_content_is_refused(text):
    with pytest.raises(UnreadableError, match="playlist"):
        parse_playlist(text)


@pytest.mark.parametrize("text", ["a.mp3\n" * 3, "[playlist]\nFile1=a\nFile2=b\nFile3=c"])
def test_entry_limit_is_named(monkeypatch, text):
    monkeypatch.setattr(parsing, "MAX_ENTRIES", 2)
    with pytest.raises(UnreadableError, match="more than 2 entries"):
        parse_playlist(text)


@seeded
@given(
    st.lists(st.text('aé,"=#: \u2028\x85').map(str.strip), min_size=1, max_size=5),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_both_formats_give_back_any_title(titles, end):
    expected = tuple(PlaylistEntry(f"{n}.mp3", title) for n, title in enumerate(titles, 1))
    m3u = [f'#EXTINF:-1 a="b,c",{entry.title}{end}{entry.target}' for entry in expected]
    pls = [f"File{n}={e.target}{end}Title{n}={e.title}" for n, e in enumerate(expected, 1)]
    assert parse_playlist(end.join(m3u)).entries == expected
    assert parse_playlist(end.join(["[playlist]", *pls])).entries == expected


@seeded
@given(st.lists(st.sampled_from(["#EXTINF:", "[playlist]", "File1=", "\n", '"', ",", "9", "²"])))
def test_odd_text_is_read_or_refused(pieces):
    with suppress(UnreadableError):
        assert all(entry.target for entry in parse_playlist("".join(pieces)).entries)


def test_manifest_uris_are_rewritten_in_lines_and_attributes():
    manifest = (
        '#EXTM3U\r\n#EXT-X-KEY:METHOD=AES-128,URI="{0}k?a=1,2",IV=0x1\r\n'
        '#EXT-X-MEDIA:NAME="a,URI=",URI="{0}en.m3u8"\r\n#EXTINF:4,URI="t"\r\n{0}1.ts\r\n'
    )
    assert parse_playlist(manifest.format("")).is_hls
    assert hls.rewrite_uris(manifest.format(""), "/x/{}".format) == manifest.format("/x/")


def at(*parts):
    return timegm((*parts, 0, 0, 0)[:6])


NOW = at(2024, 2, 1)
LISTINGS = {
    "mlsd file": (
        "Type=file;Size=5;modify=20200102030405.9; a=b; c",
        Listed("a=b; c", False, 5, at(2020, 1, 2, 3, 4, 5)),
    ),
    "mlsd folder": ("type=dir;  lead", Listed(" lead", True)),
    "mlsd link": ("type=OS.unix=slink:/x;size=2; l", Listed("l", None)),
    "mlsd itself": ("type=cdir; films", None),
    "unix with year": (
        "-rw-r--r--+  1 a  Domain Users  12 Mar  4  2019 1 May 5 2001 x",
        Listed("1 May 5 2001 x", False, 12, at(2019, 3, 4)),
    ),
    "unix last year": (
        "drwxr-xr-x 2 0 4096 Dec 30 10:11 two  gaps",
        Listed("two  gaps", True, 0, at(2023, 12, 30, 10, 11)),
    ),
    "unix iso date": (
        "-rw-r--r-- 1 a b 7 2021-05-06 07:08 x",
        Listed("x", False, 7, at(2021, 5, 6, 7, 8)),
    ),
    "unix link": ("lrwxrwxrwx 1 a b 3 Okt 1 2020 l -> /x", Listed("l", None)),
    "unix total": ("total 12", None),
    "dos folder": (
        "01-02-99  12:30AM  <DIR>   My Films",
        Listed("My Films", True, 0, at(1999, 1, 2, 0, 30)),
    ),
    "dos file": (
        "01-02-2020 13:05  1,024 2 b.mp3",
        Listed("2 b.mp3", False, 1024, at(2020, 1, 2, 13, 5)),
    ),
    "bare folder": ("films/", Listed("films", True)),
    "bare name": ("a.mp3", Listed("a.mp3", None)),
    "name that leaves the folder": ("type=file;size=1; ../a.mp3", None),
}


@pytest.mark.parametrize(("line", "expected"), LISTINGS.values(), ids=LISTINGS)
def test_ftp_listing(line, expected):
    assert parse_listing(f"{line}\r\n".encode(), NOW) == ([expected] if expected else [])


@seeded
@given(st.binary(min_size=1).filter(lambda name: not set(name) & set(b"/\0\r\n.")))
def test_ftp_names_keep_their_bytes(name):
    for form in (b"type=file;size=1; ", b"-rw-r--r-- 1 a b 1 Jan  1 10:00 "):
        [child] = parse_listing(form + name, NOW)
        assert child.name.encode(errors="surrogateescape") == name
