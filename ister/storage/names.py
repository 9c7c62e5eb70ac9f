"""File names that are not UTF-8, as text that databases and JSON accept, and back.

Python gives an undecodable byte as a lone surrogate. We move those to the last 128 private-use
characters; a name that really holds one of these is spelt out byte by byte, so nothing is lost.
"""

import re

# Where uploads wait, in the root of a directory.
STAGING_FOLDER = ".ister-upload"
_SURROGATE, _STAND_IN = 0xDC00, 0x10FE00
_NEEDS_ESCAPE = re.compile("[\udc80-\udcff\U0010fe80-\U0010feff]")
_TO_SURROGATES = {_STAND_IN + byte: _SURROGATE + byte for byte in range(0x80, 0x100)}
_TO_LEGIBLE = {
    _STAND_IN + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)
}


def from_disk(name: str) -> str:
    return name if name.isascii() else _NEEDS_ESCAPE.sub(_escape, name)


def to_disk(name: str) -> str:
    return name if _is_plain(name) else name.translate(_TO_SURROGATES)


def legible(name: str) -> str:
    """Return a name for titles, reading its stray bytes as the commonest legacy encoding."""
    return name if _is_plain(name) else name.translate(_TO_LEGIBLE)


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]


def ancestors(path: str) -> list[str]:
    """Return the folders above a path, from its parent up to the root."""
    return [parent_of(path), *ancestors(parent_of(path))] if path else []


def _is_plain(name: str) -> bool:
    return name.isascii() or not _NEEDS_ESCAPE.search(name)


def _escape(match: re.Match[str]) -> str:
    return "".join(chr(_STAND_IN + byte) for byte in match[0].encode("utf-8", "surrogateescape"))
