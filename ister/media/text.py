"""Bytes to text, and text to the form that the catalog keeps."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import BinaryIO
from unicodedata import normalize

from ister.media.facts import UnreadableError
from ister.media.languages import language_code
from ister.media.streams import MIB, read_whole

MAX_METADATA_BYTES = 8 * MIB

_OLDER_ENCODINGS = (*(f"iso8859-{part}" for part in (2, 5, 6, 7, 15)), "cp866")
# Added to Windows-1252's confidence: a word or two fit many encodings, and it is the commonest.
_CP1252_BONUS = 0.025
_TAG_BONUS = 0.008  # Lower, since only tags that look foreign reach the detector.
_NOT_TEXT = re.compile("[\x01-\x08\x0e-\x19\ue000-\uf8ff]")  # Control and private-use characters.
_SAMPLE_LENGTH = 4096
# What names in Western languages hardly hold. The detector misjudges a lone accent, as in "Tiësto".
_NOT_WESTERN = re.compile(
    rb"""([\x80-\xff])(?!\1)(?:[\x80-\xff]{2} | (?<!\w.)[\xa1-\xff]\B)  # Another script.
    | [\xc2-\xe2][\x80-\xbf]  # UTF-8.
    | [\x81-\x83\x8a\x8d-\x90\x9a\x9d-\x9f] | [\xa3\xa5\xaf\xb3\xb9\xbe\xbf][a-z]
    | [a-z][\xb3\xb9\xbf] | \xec[a-z] | \xf8[\xe1\xed]  # Central European letters.
    | [\x8c\x9c][\xe6clmnprw]
    | \A(?!.*[\xe1\xe6\xe9\xed\xf3\xfa])  # Turkish ones, without the vowels of Icelandic.
      [^\xf0\xfd\xfe]*+[\xf0\xfd\xfe].*[\xe7\xfc\xfd]""",
    re.VERBOSE | re.DOTALL,
)


def decode_text(data: bytes, language: str | None = None) -> str:
    """Return the text of a file in any common encoding, without its byte order mark.

    `language` is an ISO 639-2/T code. It narrows the choice among the legacy encodings.
    """
    # chardet is not asked about Unicode: one stray byte makes it reject a whole UTF-8 file.
    encoding = json.detect_encoding(data)
    text = data.decode(encoding, "replace")
    faults = text.count("\ufffd") if encoding == "utf-8" else 0
    if faults and faults * 10 > len(text) - len(text.encode("ascii", "ignore")):
        text = data.decode(_legacy_encoding(data, language), "replace")
    sample = text[:_SAMPLE_LENGTH]
    if len(_NOT_TEXT.findall(sample)) > 4 + len(sample) // 50:
        raise UnreadableError("The content is not text. Save it as plain text in UTF-8.")
    return text


def decode_tags(texts: Sequence[str], language: str | None = None) -> list[str]:
    """Return what one file's tags say, given their bytes as Latin-1."""
    parts = [text.encode("latin-1", "replace").replace(b"\0", b"") for text in texts]
    data = b"\n".join(parts)
    is_plain = language is None and not _NOT_WESTERN.search(data)
    encoding = "cp1252" if is_plain else _legacy_encoding(data, language, _TAG_BONUS)
    return [part.decode(encoding, "replace") for part in parts]


def _legacy_encoding(data: bytes, language: str | None, bonus: float = _CP1252_BONUS) -> str:
    from chardet import EncodingEra, detect_all
    from chardet.registry import REGISTRY

    common = [
        encoding
        for encoding in REGISTRY.values()
        if encoding.era == EncodingEra.MODERN_WEB or encoding.name in _OLDER_ENCODINGS
    ]
    hinted = [e for e in common if language and language in map(language_code, e.languages)]
    # Markup and English around a few foreign words would outvote them.
    parts = re.findall(rb"\A<\?xml[^<>]*>|[^\0\n<>]+", data)
    guesses = detect_all(
        b"\n".join(part for part in parts if part[:1] == b"<" or not part.isascii()),
        ignore_threshold=True,
        include_encodings=[encoding.name for encoding in hinted or common],
        prefer_superset=True,
        compat_names=False,
        no_match_encoding=None,
    )
    best = max(guesses, key=lambda g: g["confidence"] + bonus * (g["encoding"] == "cp1252"))
    return best["encoding"] or "cp1252"


def unix_lines(text: str) -> str:
    """Return the text with "\\n" for every line end, the doubled CR of a bad transfer too."""
    return re.sub(r"\r\r\n|\r\n?", "\n", text)


def read_metadata_text(stream: BinaryIO, what: str) -> str:
    """Return the text of a small file that describes media. `what` names it in a refusal."""
    return metadata_text(read_whole(stream, MAX_METADATA_BYTES, what))


def metadata_text(data: bytes) -> str:
    return unix_lines(decode_text(data)).replace("\0", "")


def clean_text(text: str | None) -> str | None:
    """Return the text trimmed, composed (NFC) and free of NUL, or None if nothing is left."""
    if not text:
        return None
    return normalize("NFC", text.replace("\0", "")).strip() or None


def distinct(texts: Iterable[str | None]) -> tuple[str, ...]:
    """Return the cleaned texts in their order, without blanks and repeats."""
    return tuple({cleaned: None for text in texts if (cleaned := clean_text(text))})
