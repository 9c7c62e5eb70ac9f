"""Bytes to text, and text to the form that the catalog keeps."""

import json
import re
import sys
from collections.abc import Iterable
from typing import BinaryIO
from unicodedata import normalize

from ister.media.facts import UnreadableError
from ister.media.streams import MIB, read_whole

MAX_METADATA_BYTES = 8 * MIB

# The detector gives the web's names, which stand for more than Python's codecs of those names.
_CODECS = {"Shift_JIS": "cp932", "EUC-KR": "cp949", "GBK": "gb18030", "Big5": "cp950"}
_NOT_TEXT = re.compile("[\x01-\x08\x0e-\x19\ue000-\uf8ff]")  # Control and private-use characters.
_SAMPLE_LENGTH = 4096


def decode_text(data: bytes) -> str:
    """Return the text of a file in any common encoding, without its byte order mark."""
    encoding = json.detect_encoding(data)  # UTF-8, UTF-16 or UTF-32.
    text = data.decode(encoding, "replace")
    # A stray byte among many good letters does not make it another encoding.
    faults = text.count("\ufffd") if encoding == "utf-8" else 0
    if faults and faults * 10 > len(text) - len(text.encode("ascii", "ignore")):
        text = data.decode(_legacy_encoding(data), "replace")
    sample = text[:_SAMPLE_LENGTH]
    if len(_NOT_TEXT.findall(sample)) > 4 + len(sample) // 50:
        raise UnreadableError("The content is not text. Save it as plain text in UTF-8.")
    return text


def _legacy_encoding(data: bytes) -> str:
    if sys.version_info >= (3, 14):  # See pyproject.toml.
        from chardet import EncodingEra, detect

        # Markup and English around a few foreign words would outvote them.
        sample = b"\n".join(part for part in re.split(rb"[\0\n<>]", data) if not part.isascii())
        eras = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO
        return detect(sample, encoding_era=eras, prefer_superset=True)["encoding"] or "cp1252"
    from chardetng_py import detect

    encoding = detect(data, allow_utf8=True)
    return _CODECS.get(encoding, encoding)


def unix_lines(text: str) -> str:
    """Return the text with "\\n" for every line end, the doubled CR of a bad transfer too."""
    return re.sub(r"\r\r\n|\r\n?", "\n", text)


def read_metadata_text(stream: BinaryIO, what: str) -> str:
    """Return the text of a small file that describes media. `what` names it in a refusal."""
    return unix_lines(decode_text(read_whole(stream, MAX_METADATA_BYTES, what))).replace("\0", "")


def clean_text(text: str | None) -> str | None:
    """Return the text trimmed, composed (NFC) and free of NUL, or None if nothing is left."""
    if not text:
        return None
    return normalize("NFC", text.replace("\0", "")).strip() or None


def distinct(texts: Iterable[str | None]) -> tuple[str, ...]:
    """Return the cleaned texts in their order, without blanks and repeats."""
    return tuple({cleaned: None for text in texts if (cleaned := clean_text(text))})
