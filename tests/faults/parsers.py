"""Our own parsers as functions of bytes that assert what must hold, each with valid examples.

`scripts/fuzz` and the seeded property test both start from these.
"""

import io
import json
import tempfile
from contextlib import suppress
from pathlib import Path

import msgspec
from lxml import etree

from dlna.upnp import criteria, soap
from dlna.upnp.services import CONTENT_DIRECTORY
from ister.catalog.kinds import FileRole, LibraryType
from ister.media import matroska
from ister.media.audio_tags import id3_size
from ister.media.facts import Facts, UnreadableError
from ister.media.text import decode_text
from ister.net.sender import requested_range
from ister.storage.ftp_listing import parse_listing
from ister.storage.names import from_disk, legible
from scanning import naming, readers
from scanning.playlists.parsing import parse_playlist
from scanning.readers import cue, games, id3
from tests.support import media

MAX_INTEGER = 2**63 - 1


def assert_storable(value):
    """Both databases take it: no NUL, no lone surrogate, no number past 64 bits."""
    if isinstance(value, str):
        assert b"\0" not in value.encode()
    elif isinstance(value, int | float):
        assert abs(value) <= MAX_INTEGER
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            assert_storable(inner)


def assert_facts(read, data):
    with suppress(UnreadableError):
        facts = read(io.BytesIO(data))
        assert_storable(json.loads(stored := msgspec.json.encode(facts)))
        msgspec.json.decode(stored, type=Facts)


def names(data):
    path = legible(from_disk(data.replace(b"\0", b"").decode(errors="surrogateescape")))
    for library_type in LibraryType:
        assert path.startswith(naming.home_folder(library_type, path))
        assert_storable(naming.as_json(naming.interpret(library_type, path)))


def playlists(data):
    with suppress(UnreadableError):
        entries = parse_playlist(decode_text(data)).entries
        assert_storable(entries)
        assert all(entry.target for entry in entries)


def sfo(data):
    assert_facts(games.read_param_sfo, data)


def cues(data):
    for read in (cue.read_cue_sheet, games.read_disc_cue, games.read_gdi, games.read_disc_list):
        assert_facts(read, data)


def audio(data):
    """The ID3 walker alone may assume only what its caller has checked: that the tag is whole."""
    if 0 < id3_size(data) <= len(data):
        id3.read_plain_tag(io.BytesIO(data), data[: id3.HEADER_BYTES])
    assert_facts(lambda stream: readers.read(FileRole.TRACK, "a.mp3", stream), data)


def mkv(data):
    thin = matroska.text_tracks_only(io.BytesIO(data))
    assert thin is None or len(thin.getvalue()) <= 6 * len(data)


def ftp(data):
    for child in parse_listing(data, 1_800_000_000):
        assert child.name not in ("", ".", "..") and not {"/", "\0"} & set(child.name)
        assert_storable((child.size, child.modified_s * 10**9))


def upnp_call(function, *arguments):
    try:
        return function(*arguments)
    except soap.UpnpError as error:
        etree.fromstring(soap.write_fault(error))
        return None


def search(data):
    text = data.decode(errors="replace")
    upnp_call(criteria.parse_search, text)
    upnp_call(criteria.parse_sort, text, {"dc:title"})
    assert criteria.parse_filter(text, frozenset({"res", "res@size"})) <= {"res", "res@size"}


def soap_bodies(data):
    if call := upnp_call(soap.parse_call, CONTENT_DIRECTORY, '"urn:x#Browse"', data):
        upnp_call(call.text, "ObjectID")
        assert 0 <= (upnp_call(call.number, "StartingIndex") or 0) < 2**32


def ranges(data):
    for size in (0, 1, 1000):
        if wanted := requested_range(data.decode("latin-1"), size):
            assert 0 <= wanted.start < wanted.stop <= size


def _made(write, name, **options):
    with tempfile.TemporaryDirectory() as folder:
        return write(Path(folder, name), **options).read_bytes()


_CUE = 'REM DATE 1999\nTITLE "A"\nFILE "a.flac" WAVE\nTRACK 01 AUDIO\nTITLE B\nINDEX 01 00:00:00\n'
_TAGS = {"title": "Tide", "artist": ["Ann feat. Bob", "Cy"], "album": "Ebb", "date": "1999-02-03"}
_TAGS |= {"tracknumber": "1/9", "discnumber": "2", "cuesheet": _CUE, "seconds": 0.2}
EXAMPLES = {
    names: lambda: [
        b"Heat (1995) {tmdb-949}/Heat.1995.1080p.BluRay.x264-G - cd1.mkv",
        b"Harbour (2019)/Season 01/Harbour - S01E02-E03 - Tide.mkv",
        b"Show/[Sub] Show - 013v2 [ABCD1234].mkv",
        b"News/News 2020-02-29.en.forced.srt",
        b"Ann/1999 - Ebb/CD 2/1-03. Tide.flac",
        b"Ann Lee/Saga/02.5 - Tide (2001)/Part 03.m4b",
        b"Saga (2012)/Saga v02 #013.5.cbz",
        b"psx/Quest (USA) (Disc 2).cue",
        b"steam/steamapps/appmanifest_10.acf",
    ],
    playlists: lambda: [
        b'#EXTM3U\n#PLAYLIST:A\n#EXTINF:1.5 tvg-name="a,b",T\n#EXTVLCOPT:sub-file=s\na.mp3\n',
        b"[playlist]\nFile1=a.mp3\nTitle1=T\nLength1=-1\n",
        "a é.mp3\r\n".encode("utf-16"),
        b"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n1.ts\n",
    ],
    sfo: lambda: [media.sfo_bytes({"TITLE": "A\nB", "TITLE_ID": "BLES1", "ATTRIBUTE": 1})],
    cues: lambda: [_CUE.encode(), b'2\n1 0 4 2352 "track 01.bin" 0\n', b"#c\na.cue|One\n"],
    audio: lambda: [_made(media.write_audio, name, **_TAGS) for name in ("a.mp3", "a.flac")],
    mkv: lambda: [_made(media.write_video, "a.mkv", subtitles=["eng"])],
    ftp: lambda: [
        b"type=file;size=12;modify=20200229101112; a.mp3\r\ntype=dir; b\r\n",
        b"total 4\n-rw-r--r-- 1 a b 12 Feb 29 10:11 a\n",
        b"lrwxrwxrwx 1 a b 1 2020-01-02 10:11 l -> a\n",
        b"02-29-20  10:11PM       1,234 a.mp3\r\n02-29-2020  10:11 <DIR> b\r\n",
    ],
    search: lambda: [
        rb'(upnp:class derivedfrom "object.item" or a exists true) and dc:title != "a\"b"',
        b"+dc:title,-dc:title,res@size",
    ],
    soap_bodies: lambda: [
        b'<?xml version="1.0" encoding="utf-8"?><s:Envelope xmlns:s="s"><s:Body><u:Browse '
        b'xmlns:u="u"><ObjectID>0&amp;<![CDATA[a]]></ObjectID><!-- c --><StartingIndex>+1'
        b"</StartingIndex></u:Browse></s:Body></s:Envelope>"
    ],
    ranges: lambda: [b"bytes=0-499", b"bytes=-5", b"Bytes = 999-"],
}
