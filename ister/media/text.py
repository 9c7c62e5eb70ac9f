"""Bytes to text, and text to the form that the catalog keeps."""

import re
from collections.abc import Iterable
from typing import BinaryIO
from unicodedata import normalize

from ister.media.facts import UnreadableError
from ister.media.streams import MIB, read_whole

MAX_METADATA_BYTES = 8 * MIB

# What people's editors save. Among all known encodings, a short text fits too many.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("iso8859-2", "iso8859-7", "koi8-r", "cp932", "cp949", "gb18030", "big5"),
)


def decode_text(data: bytes) -> str:
    """Return the text of a file in any common encoding, without its byte order mark."""
    import chardet

    encoding = chardet.detect(
        data, include_encodings=_ENCODINGS, max_bytes=len(data) or 1, compat_names=False
    )["encoding"]
    if encoding is None:
        raise UnreadableError("The content is not text in a known encoding. Save it as UTF-8.")
    return data.decode(encoding, "replace").removeprefix("\ufeff")


def unix_lines(text: str) -> str:
    """Return the text with "\\n" for every line end, the doubled CR of a bad transfer too."""
    return re.sub(r"\r\r\n|\r\n?", "\n", text)


def read_metadata_text(stream: BinaryIO, what: str) -> str:
    """Return the text of a small file that describes media. `what` names it in a refusal."""
    return unix_lines(decode_text(read_whole(stream, MAX_METADATA_BYTES, what)))


def clean_text(text: str | None) -> str | None:
    """Return the text trimmed, composed (NFC) and free of NUL, or None if nothing is left."""
    if not text:
        return None
    return normalize("NFC", text.replace("\0", "")).strip() or None


def distinct(texts: Iterable[str | None]) -> tuple[str, ...]:
    """Return the cleaned texts in their order, without blanks and repeats."""
    return tuple({cleaned: None for text in texts if (cleaned := clean_text(text))})
