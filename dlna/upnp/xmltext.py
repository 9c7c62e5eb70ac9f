"""Text as it may stand in XML."""

import re

DECLARATION = '<?xml version="1.0" encoding="utf-8"?>'
CONTENT_TYPE = 'text/xml; charset="utf-8"'

_REPLACEMENTS = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_SPECIAL = re.compile('[&<>"\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]')


def escape(text: str) -> str:
    """Escape text and drop what XML forbids: one such character spoils a whole listing."""
    if _SPECIAL.search(text) is None:
        return text
    return _SPECIAL.sub(lambda match: _REPLACEMENTS.get(match[0], ""), text)


def embed(document: str) -> bytes:
    """Return a well-formed document as the text of an element."""
    encoded = document.encode()
    return encoded.replace(b"&", b"&amp;").replace(b"<", b"&lt;").replace(b">", b"&gt;")
