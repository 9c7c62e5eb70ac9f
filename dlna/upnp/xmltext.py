"""Text as it may stand in XML."""

import re

DECLARATION = '<?xml version="1.0" encoding="utf-8"?>'
CONTENT_TYPE = 'text/xml; charset="utf-8"'

_REPLACEMENTS = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_SPECIAL = re.compile('[&<>"\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]')


def escape(text: str) -> str:
    """Escape text and drop what XML forbids: one such character spoils a whole listing."""
    return _SPECIAL.sub(lambda match: _REPLACEMENTS.get(match[0], ""), text)


def escape_twice(text: str) -> str:
    """Escape text for a document that is itself the text of an element."""
    if text.isprintable() and not ("&" in text or "<" in text or ">" in text or '"' in text):
        return text  # Most texts, and this is faster than the pattern.
    return escape(text).replace("&", "&amp;")
