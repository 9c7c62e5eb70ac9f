"""The tags of every audio format under one set of names: those of Vorbis comments."""

import base64
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, BinaryIO, cast

from ister.media.languages import language_code
from ister.media.streams import StreamFrom
from ister.media.text import decode_tags

Fields = dict[str, list[str]]

ID3_HEADER_BYTES = 10
_ID3_HAS_FOOTER = 0x10
# WavPack, Monkey's Audio, Musepack, TAK and Ogg, whose readers expect nothing in front.
_NO_ID3_FORMATS = (b"wvpk", b"MAC ", b"MP+", b"MPCK", b"tBaK", b"OggS")

ID3_NAMES = {
    "TIT2": "title",
    "TPE1": "artist",
    "TALB": "album",
    "TPE2": "albumartist",
    "TRCK": "tracknumber",
    "TPOS": "discnumber",
    "TDRC": "date",
    "TYER": "year",
    "TDAT": "daymonth",
    "TDRL": "releasedate",
    "TDOR": "originaldate",
    "TORY": "originaldate",
    "TCON": "genre",
    "TCMP": "compilation",
    "TCOM": "composer",
    "TSOT": "titlesort",
    "TSOA": "albumsort",
    "TSOP": "artistsort",
    "TSO2": "albumartistsort",
    "TSOC": "composersort",
    "TSST": "discsubtitle",
    "TDES": "description",
    "TLAN": "language",
    "MVNM": "movementname",
    "MVIN": "movement",
}
RECORDING_ID_OWNER = "http://musicbrainz.org"  # Of an ID3 UFID frame.
_OTHER_NAMES = {
    # MP4
    "©nam": "title",
    "©art": "artist",
    "©alb": "album",
    "aart": "albumartist",
    "trkn": "tracknumber",
    "disk": "discnumber",
    "©day": "date",
    "©gen": "genre",
    "cpil": "compilation",
    "©wrt": "composer",
    "©aut": "author",
    "©nrt": "narrator",
    "©lyr": "lyrics",
    "©cmt": "comment",
    "©des": "description",
    "desc": "description",
    "ldes": "synopsis",
    "©mvn": "movementname",
    "©mvi": "movement",
    "sonm": "titlesort",
    "soal": "albumsort",
    "soar": "artistsort",
    "soaa": "albumartistsort",
    "soco": "composersort",
    # ASF, without its "WM/"
    "albumtitle": "album",
    "partofset": "discnumber",
    "iscompilation": "compilation",
    "setsubtitle": "discsubtitle",
    "originalreleasetime": "originaldate",
    "originalreleaseyear": "originalyear",
    # APE and FFmpeg
    "track": "tracknumber",
    "disc": "discnumber",
    "sortname": "titlesort",
    "sortalbum": "albumsort",
    "sortartist": "artistsort",
    "sortalbumartist": "albumartistsort",
    "sortcomposer": "composersort",
    # Taggers' own
    "narratedby": "narrator",
    "unsyncedlyrics": "lyrics",
    "syncedlyrics": "lyrics",
}
_PICTURE_NAMES = ("apic", "covr", "picture", "metadatablockpicture", "coverart")
_FRONT_COVER = 3
_TIMED_IN_MS = 2


class LocalText(str):
    """Bytes read as Latin-1, from a tag that old programs fill in their own code page."""

    __slots__ = ()


def from_seven_bit(size: int) -> int:
    return size & 0x7F | size >> 1 & 0x3F80 | size >> 2 & 0x1FC000 | size >> 3 & 0xFE00000


def id3_size(header: bytes) -> int:
    """Return the length of the ID3v2 tag that starts with `header`, or 0 if that is no tag."""
    if len(header) < ID3_HEADER_BYTES or not header.startswith(b"ID3"):
        return 0
    frames = from_seven_bit(int.from_bytes(header[6:10]))
    return frames + ID3_HEADER_BYTES * (2 if header[5] & _ID3_HAS_FOOTER else 1)


def without_foreign_id3(stream: BinaryIO) -> BinaryIO:
    """Return the rewound stream, or a view past an ID3v2 tag that its format has no room for."""
    stream.seek(0)
    if start := id3_size(stream.read(ID3_HEADER_BYTES)):
        stream.seek(start)
        if stream.read(4).startswith(_NO_ID3_FORMATS):
            return cast(BinaryIO, StreamFrom(stream, start))
    stream.seek(0)
    return stream


@lru_cache(maxsize=512)
def field_name(key: str) -> str:
    if key == "WM/Track":
        return key  # It counts from 0, unlike WM/TrackNumber.
    name = key.lower().rpartition(":")[2].removeprefix("wm/")
    if name.startswith("lyrics-"):  # FFmpeg appends the language.
        return "lyrics"
    name = re.sub("[ _/-]|(?<=sort)order$", "", name)
    return _OTHER_NAMES.get(name, name)


def fields_of(pairs: Iterable[tuple[str, str]]) -> Fields:
    fields: Fields = {}
    for key, value in pairs:
        fields.setdefault(field_name(key), []).append(value)
    return fields


@cache
def _file_types() -> list[Any]:
    from mutagen import aiff, asf, dsf, flac, monkeysaudio, mp3, mp4, musepack, wave, wavpack
    from mutagen.dsdiff import DSDIFF
    from mutagen.oggflac import OggFLAC
    from mutagen.oggopus import OggOpus
    from mutagen.oggspeex import OggSpeex
    from mutagen.oggvorbis import OggVorbis
    from mutagen.tak import TAK
    from mutagen.trueaudio import TrueAudio

    return [
        *(OggVorbis, OggOpus, OggFLAC, OggSpeex, flac.FLAC, mp3.MP3, mp4.MP4, asf.ASF),
        *(wave.WAVE, aiff.AIFF, dsf.DSF, DSDIFF, TAK, TrueAudio),
        *(monkeysaudio.MonkeysAudio, wavpack.WavPack, musepack.Musepack),
    ]


def load_by_content(stream: BinaryIO) -> Any:
    """Return mutagen's view of a file, or None if it has none."""
    from mutagen import MutagenError

    stream.seek(0)
    stream.seek(id3_size(stream.read(ID3_HEADER_BYTES)))
    header = stream.read(128)
    file_type = next((t for t in _file_types() if t.score("", stream, header) > 0), None)
    if file_type is None:
        return None
    file = file_type(without_foreign_id3(stream))
    if not file.tags:
        from mutagen.apev2 import APEv2
        from mutagen.id3 import ID3

        for other_tags in (ID3, APEv2):  # Programs put either on formats that have their own.
            stream.seek(0)
            with suppress(MutagenError):
                file.tags = file.tags or other_tags(stream)
    return file


def _entries(tags: Any) -> Iterator[tuple[str, list[Any]]]:
    for key, value in tags.items() if tags else ():
        yield key, value if isinstance(value, list) else [value]


def _is_picture(key: str) -> bool:
    name = "apic" if key.startswith("APIC:") else field_name(key)
    return name.partition("(")[0] in _PICTURE_NAMES


def has_picture(tags: Any) -> bool:
    return any(_is_picture(key) for key, _ in _entries(tags))


def text_pairs(tags: Any) -> Iterator[tuple[str, str]]:
    """Yield the key and text of every value in mutagen's tags of any format."""
    for key, values in _entries(tags):
        if _is_picture(key):
            continue
        for value in values:
            if hasattr(value, "FrameID"):
                as_text = LocalText if getattr(value, "encoding", None) == 0 else str
                if key in ID3_NAMES or key.startswith("TXXX:"):
                    yield from ((ID3_NAMES.get(key, key), as_text(text)) for text in value.text)
                elif key.startswith("COMM::"):  # One with a description is a program's note.
                    yield from (("comment", as_text(text)) for text in value.text)
                elif key == f"UFID:{RECORDING_ID_OWNER}":
                    yield "musicbrainztrackid", value.data.decode("ascii", "replace")
                elif key.startswith("USLT"):
                    yield "lyrics", as_text(value.text)
                elif key.startswith("SYLT"):
                    yield "lyrics", as_text(_as_lrc(value))
            elif isinstance(value, tuple):  # MP4's (number, total), where 0 is unset.
                yield key, str(value[0] or "")
            elif isinstance(value, bytes):
                yield key, value.decode("utf-8", "replace")
            elif not isinstance(getattr(value, "value", None), bytes):
                yield from ((key, text) for text in str(value).split("\0"))


def _as_lrc(frame: Any) -> str:
    """Return ID3's timed lyrics as LRC. Where entries start lines, the others are syllables."""
    entries = frame.text
    has_syllables = any(text.startswith(("\n", "\r")) for text, _ in entries)
    parts = []
    for number, (text, ms) in enumerate(entries):
        if not has_syllables or not number or text.startswith(("\n", "\r")):
            time = f"[{ms // 60_000}:{ms % 60_000 / 1000:06.3f}]"
            parts.append(f"\n{time}" if frame.format == _TIMED_IN_MS else "\n")
        parts.append(text.strip("\r\n"))
    return "".join(parts)


def recoded(fields: Fields) -> Fields:
    """Return the fields with their `LocalText` decoded, all together: one title says too little."""
    local = [
        value
        for values in fields.values()
        for value in values
        if type(value) is LocalText and not value.isascii()
    ]
    if not local:
        return fields
    language = language_code(fields["language"][0]) if fields.get("language") else None
    # Taggers write English where they were told nothing.
    decoded = decode_tags(local, None if language == "eng" else language)
    by_bytes: dict[str, str] = dict(zip(local, decoded, strict=True))
    return {name: [by_bytes.get(v, v) for v in values] for name, values in fields.items()}


def front_picture(tags: Any, flac_pictures: Iterable[Any] = ()) -> bytes | None:
    """Return the front cover among the embedded pictures, or else the first of them."""
    pictures = [(picture.type, picture.data) for picture in flac_pictures]
    for key, values in _entries(tags):
        if _is_picture(key):
            pictures += [_picture(key, value) for value in values]
    return min(pictures, key=lambda picture: picture[0] != _FRONT_COVER, default=(0, None))[1]


def _picture(key: str, value: Any) -> tuple[int, bytes]:
    from mutagen.flac import Picture

    name = field_name(key)
    if key.startswith("APIC:"):
        return value.type, value.data
    if name == "covr":
        return _FRONT_COVER, bytes(value)
    if name == "metadatablockpicture":
        picture = Picture(base64.b64decode(value))
        return picture.type, picture.data
    if name == "picture":  # ASF: a type, a length, two texts, and the picture at the end.
        return value.value[0], value.value[-int.from_bytes(value.value[1:5], "little") :]
    if isinstance(value, str):
        return 0, base64.b64decode(value)
    return _FRONT_COVER if "front" in name else 0, value.value.partition(b"\0")[2]  # APE
