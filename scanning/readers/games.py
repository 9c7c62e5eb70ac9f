"""The markers of game folders, and the lists that tie a game's discs and tracks together."""

import re
import struct
from collections.abc import Iterable
from typing import Any, BinaryIO

from ister.media.facts import Facts, GameMarker, UnreadableError
from ister.media.streams import read_whole
from ister.media.text import MAX_METADATA_BYTES, clean_text, distinct, read_metadata_text
from scanning.readers.cue import cue_files

_SFO_HEADER = struct.Struct("<4sIIII")
_SFO_ENTRY = struct.Struct("<HHIII")
_SFO_KEYS = (b"TITLE", b"TITLE_ID", b"DISC_ID", b"APP_VER", b"VERSION", b"DISC_VERSION")
_SFO_TEXT_FORMATS = (0x0004, 0x0204)
_BAD_SFO = "This is not a whole PARAM.SFO. Copy it again from the game."
_BAD_MANIFEST = "This is not a whole Steam app manifest. Copy it again from the steamapps folder."
_VDF_VALUE = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_MAX_VDF_VALUE_LINES = 20
# A track's number, start, type and sector size, its file, and an offset.
_GDI_TRACK = re.compile(r"(?:\d++\s++){4}(.*\S)\s++-?\d+")


def read_param_sfo(stream: BinaryIO) -> Facts:
    values = _sfo_texts(read_whole(stream, MAX_METADATA_BYTES, "PARAM.SFO"))
    title, title_id, disc_id, *versions = (values.get(key) for key in _SFO_KEYS)
    marker = GameMarker(
        title=" ".join(title.split()) if title else None,  # A title may be set on two lines.
        title_id=title_id or disc_id,
        version=next(filter(None, versions), None),
    )
    return Facts(format="sfo", game=marker)


def _sfo_texts(data: bytes) -> dict[bytes, str | None]:
    if len(data) < _SFO_HEADER.size:
        raise UnreadableError(_BAD_SFO)
    magic, _, keys_start, values_start, count = _SFO_HEADER.unpack_from(data)
    table_end = _SFO_HEADER.size + count * _SFO_ENTRY.size
    if magic != b"\0PSF" or table_end > len(data):
        raise UnreadableError(_BAD_SFO)
    texts = {}
    for entry in _SFO_ENTRY.iter_unpack(data[_SFO_HEADER.size : table_end]):
        key_offset, format, length, _, value_offset = entry
        key_start, start = keys_start + key_offset, values_start + value_offset
        if start + length > len(data):
            raise UnreadableError(_BAD_SFO)
        key = data[key_start : key_start + 16].partition(b"\0")[0]
        if key in _SFO_KEYS and key not in texts and format in _SFO_TEXT_FORMATS:
            value = data[start : start + length].partition(b"\0")[0]
            texts[key] = clean_text(value.decode("utf-8", "replace"))
    return texts


def read_steam_manifest(stream: BinaryIO) -> Facts:
    import vdf

    text = read_metadata_text(stream, "The Steam manifest")
    # After a lost quote, vdf matches all that it has gathered again for each further line.
    if any(value[0].count("\n") > _MAX_VDF_VALUE_LINES for value in _VDF_VALUE.finditer(text)):
        raise UnreadableError(_BAD_MANIFEST)
    try:
        manifest = vdf.loads(text)
    except SyntaxError as error:
        raise UnreadableError(_BAD_MANIFEST) from error
    state = _lower_keys(_lower_keys(manifest).get("appstate"))
    texts = {key: clean_text(value) for key, value in state.items() if isinstance(value, str)}
    if not texts.get("appid") or not texts.get("installdir"):
        raise UnreadableError(_BAD_MANIFEST)
    marker = GameMarker(
        title=texts.get("name") or clean_text(_lower_keys(state.get("userconfig")).get("name")),
        steam_app_id=texts["appid"],
        steam_install_dir=texts["installdir"],
        steam_build_id=texts.get("buildid"),
    )
    return Facts(format="acf", game=marker)


def _lower_keys(section: object) -> dict[str, Any]:
    return {k.lower(): v for k, v in section.items()} if isinstance(section, dict) else {}


def read_disc_list(stream: BinaryIO) -> Facts:
    lines = map(str.strip, read_metadata_text(stream, "The disc list").split("\n"))
    # RetroArch allows a label after a bar.
    return _naming("m3u", (line.partition("|")[0] for line in lines if not line.startswith("#")))


def read_disc_cue(stream: BinaryIO) -> Facts:
    return _naming("cue", cue_files(read_metadata_text(stream, "The cue sheet")))


def read_gdi(stream: BinaryIO) -> Facts:
    lines = map(str.strip, read_metadata_text(stream, "The track list").split("\n"))
    return _naming("gdi", (match[1] for match in map(_GDI_TRACK.fullmatch, lines) if match))


def _naming(format: str, names: Iterable[str]) -> Facts:
    references = distinct(name.strip('"').replace("\\", "/") for name in names)
    if not references:
        raise UnreadableError("The file names no disc or track file. Replace it, or delete it.")
    return Facts(format=format, references=references)
