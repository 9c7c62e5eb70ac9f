"""The tags of every audio format under one set of names: those of Vorbis comments."""

import base64
import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any, BinaryIO

Fields = dict[str, list[str]]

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
    from mutagen.oggflac import OggFLAC
    from mutagen.oggopus import OggOpus
    from mutagen.oggspeex import OggSpeex
    from mutagen.oggvorbis import OggVorbis

    return [
        *(OggVorbis, OggOpus, OggFLAC, OggSpeex, flac.FLAC, mp3.MP3, mp4.MP4, asf.ASF),
        *(wave.WAVE, aiff.AIFF, dsf.DSF),
        *(monkeysaudio.MonkeysAudio, wavpack.WavPack, musepack.Musepack),
    ]


def load_by_content(stream: BinaryIO, start: int = 0) -> Any:
    """Return mutagen's view of the file whose audio begins at `start`, or None if it has none."""
    stream.seek(start)
    header = stream.read(128)
    for file_type in _file_types():
        if file_type.score("", stream, header) > 0:
            stream.seek(0)
            return file_type(stream)
    return None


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
                if key in ID3_NAMES or key.startswith("TXXX:"):
                    yield from ((ID3_NAMES.get(key, key), str(text)) for text in value.text)
                elif key.startswith("COMM::"):  # One with a description is a program's note.
                    yield from (("comment", text) for text in value.text)
                elif key == f"UFID:{RECORDING_ID_OWNER}":
                    yield "musicbrainztrackid", value.data.decode("ascii", "replace")
                elif key.startswith(("USLT", "SYLT")):
                    yield "lyrics", str(value)
            elif isinstance(value, tuple):  # MP4's (number, total), where 0 is unset.
                yield key, str(value[0] or "")
            elif isinstance(value, bytes):
                yield key, value.decode("utf-8", "replace")
            elif not isinstance(getattr(value, "value", None), bytes):
                yield from ((key, text) for text in str(value).split("\0"))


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
