"""The text of a plain ID3v2.3 or 2.4 tag, found by stepping from frame to frame.

mutagen loads a whole tag, pictures included, and builds an object for every frame, which takes
most of a music scan. It still reads every tag that is not plain.
"""

import re
from struct import Struct
from typing import BinaryIO

from ister.media.audio_tags import ID3_HEADER_BYTES as HEADER_BYTES
from ister.media.audio_tags import (
    ID3_NAMES,
    RECORDING_ID_OWNER,
    Fields,
    LocalText,
    field_name,
    from_seven_bit,
    id3_size,
)

_BLOCK_BYTES = 4096
_FRAME_HEADER = Struct(">4sIH")
_FRAME_ID = re.compile(rb"[A-Z0-9]{4}")
_NAMES = {frame_id.encode(): name for frame_id, name in ID3_NAMES.items()}
_NAMES |= {b"TXXX": "", b"COMM": "comment", b"UFID": "musicbrainztrackid"}
_LYRICS_FRAMES = (b"USLT", b"SYLT")
_EMPTY_LYRICS_BYTES = 12
_ENCODINGS = ("latin-1", "utf-16", "utf-16-be", "utf-8")
_FORMAT_FLAGS = 0xFF  # Compressed, encrypted, grouped or unsynchronised.


def read_plain_tag(stream: BinaryIO, header: bytes) -> tuple[Fields, bool] | None:
    """Return the fields and whether there is a picture, or None if the tag is not plain."""
    version = header[3]
    if version not in (3, 4) or header[5]:
        return None
    fields: Fields = {}
    has_picture = False
    position, end = HEADER_BYTES, id3_size(header)
    block, block_start = b"", position
    while position + HEADER_BYTES <= end:
        if position + HEADER_BYTES > block_start + len(block):
            block_start = stream.seek(position)
            block = stream.read(_BLOCK_BYTES)
        offset = position - block_start + HEADER_BYTES
        frame_id, size, flags = _FRAME_HEADER.unpack_from(block, offset - HEADER_BYTES)
        if not (size or flags or any(frame_id)):
            break  # Padding.
        if version == 4 and size > 0x7F:
            if size & 0x80808080:
                return None
            size = from_seven_bit(size)
        position += HEADER_BYTES + size
        name = _NAMES.get(frame_id)
        if position > end:
            return None
        if name is None:
            if frame_id == b"CHAP" or not _FRAME_ID.match(frame_id):
                return None
            has_picture = has_picture or frame_id == b"APIC"
            if frame_id in _LYRICS_FRAMES and size > _EMPTY_LYRICS_BYTES:
                fields["lyrics"] = ["(unread)"]
            continue
        if flags & _FORMAT_FLAGS:
            return None
        data = block[offset : offset + size]
        if len(data) < size:
            stream.seek(position - size)
            data = stream.read(size)
        try:
            texts = _texts(frame_id, data)
        except (UnicodeDecodeError, IndexError):
            return None
        fields.setdefault(name or field_name(texts.pop(0)), []).extend(texts)
    return fields, has_picture


def _texts(frame_id: bytes, data: bytes) -> list[str]:
    if frame_id == b"UFID":
        owner, _, id_ = data.decode("latin-1").partition("\0")
        return [id_] if owner == RECORDING_ID_OWNER else []
    is_comment = frame_id == b"COMM"  # A language and a description come first.
    text = data[4 if is_comment else 1 :].decode(_ENCODINGS[data[0]])
    texts = text.replace("\ufeff", "").split("\0")
    if not (data[0] or text.isascii()):
        texts = list(map(LocalText, texts))
    return [] if is_comment and texts.pop(0) else texts
