"""Bytes to text, and text to the form that the catalog keeps."""

from unicodedata import normalize

from ister.media.facts import UnreadableError

# What people's editors save. Among all of Python's codecs, a short text fits too many.
_ENCODINGS = [
    *("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("iso8859_2", "iso8859_7", "koi8_r", "cp932", "cp949", "gb18030", "big5"),
]


def decode_text(data: bytes) -> str:
    """Return the text of a file in any common encoding, without its byte order mark."""
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if best is None:
        raise UnreadableError("The content is not text in a known encoding. Save it as UTF-8.")
    return str(best).removeprefix("\ufeff")


def clean_text(text: str | None) -> str | None:
    """Return the text trimmed, composed (NFC) and free of NUL, or None if nothing is left."""
    if not text:
        return None
    return normalize("NFC", text.replace("\0", "")).strip() or None
