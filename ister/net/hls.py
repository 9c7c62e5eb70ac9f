"""Recognise another server's HLS manifest (RFC 8216) and rewrite the URIs in it."""

import re
from collections.abc import Callable

MIME_TYPE = "video/mpegurl"

# IPTV panels put a SESSION-DATA tag at the top of plain channel lists.
_TAG = re.compile(r"#EXT-X-(?!SESSION-DATA)")
_LINE = re.compile(r"[^\r\n]+")
_ATTRIBUTE = re.compile(r'(?<=[:,\s])([A-Z0-9-]++)="([^"]*+)"')


def is_manifest(text: str) -> bool:
    """Tell a stream's manifest from a list of separate clips."""
    return any(
        text[max(0, tag.start() - 16) : tag.start()].rstrip(" \t")[-1:] in ("", "\n", "\r")
        for tag in _TAG.finditer(text)
    )


def rewrite_uris(manifest: str, rewrite: Callable[[str], str]) -> str:
    """Pass every URI, on a line of its own or in a tag's attribute, through `rewrite`."""

    def attribute(match: re.Match[str]) -> str:
        name, value = match.groups()
        is_uri = name in ("URI", "X-ASSET-LIST") or name.endswith("-URI")
        return f'{name}="{rewrite(value)}"' if is_uri and value else match[0]

    def line(match: re.Match[str]) -> str:
        text = match[0].strip()
        if text.startswith("#EXT-X-"):
            return _ATTRIBUTE.sub(attribute, text)
        return rewrite(text) if text and not text.startswith("#") else text

    return _LINE.sub(line, manifest)
