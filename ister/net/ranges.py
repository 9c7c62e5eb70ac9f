"""The Range header."""

import re

_ONE_RANGE = re.compile(r"\s*bytes\s*=\s*([0-9]{0,40})\s*-\s*([0-9]{0,40})\s*", re.IGNORECASE)


def requested_range(header: str | None, size: int) -> range | None:
    """Return the bytes asked for: None for all of them, an empty range if none exists.

    A header that is malformed or names several ranges is ignored, as RFC 9110 allows.
    """
    match = _ONE_RANGE.fullmatch(header or "")
    if match is None or not (match[1] or match[2]):
        return None
    if not match[1]:
        return range(max(size - int(match[2]), 0), size)
    first = int(match[1])
    if not match[2]:
        return range(first, size)
    last = int(match[2])
    return range(first, min(last + 1, size)) if first <= last else None
