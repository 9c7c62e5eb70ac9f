"""Writes a reply's fields as JSON or as XML."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec
from django.http import HttpResponse

import ister
from ister.subsonic.calls import Call, Code, Fields

_ENVELOPE = {
    "version": "1.16.1",
    "type": "ister",
    "serverVersion": ister.__version__,
    "openSubsonic": True,
}
# In XML a field is an attribute, but inside these it is an element.
_WITH_ELEMENTS = ("artistInfo", "artistInfo2", "albumInfo")
_SPECIAL = re.compile('[&<>"\x00-\x1f\ufffe\uffff]')
# The other control characters cannot stand in XML at all.
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_ESCAPES |= {space: f"&#{ord(space)};" for space in "\t\n\r"}


def fields(**given: Any) -> Fields:
    """Return the fields that have a value. The protocol has no null."""
    return {name: value for name, value in given.items() if value is not None}


def success(call: Call, content: Mapping[str, Any]) -> HttpResponse:
    return _reply(call, {"status": "ok", **_ENVELOPE, **content})


def failure(call: Call, code: Code, message: str) -> HttpResponse:
    error = {"code": code.value, "message": message}
    return _reply(call, {"status": "failed", **_ENVELOPE, "error": error})


def _reply(call: Call, content: Fields) -> HttpResponse:
    headers = {"Cache-Control": "no-store"}  # A GET may be a change, and holds the credentials.
    if call.text("f") == "json":
        body = msgspec.json.encode({"subsonic-response": content})
        return HttpResponse(body, "application/json", headers=headers)
    parts = ['<?xml version="1.0" encoding="UTF-8"?>']
    _write(parts, "subsonic-response", {"xmlns": "http://subsonic.org/restapi", **content})
    return HttpResponse("".join(parts), "text/xml; charset=utf-8", headers=headers)


def _write(parts: list[str], name: str, content: Any) -> None:
    """Append an element, or one for each member of a list. A field named `value` is its text."""
    if isinstance(content, list):
        for member in content:
            _write(parts, name, member)
    elif isinstance(content, dict):
        parts.append(f"<{name}")
        inner = []
        for key, value in content.items():
            if isinstance(value, (list, dict)) or key == "value" or name in _WITH_ELEMENTS:
                inner.append((key, value))
            else:
                parts.append(f' {key}="{_text(value)}"')
        parts.append(">")
        for key, value in inner:
            parts.append(_text(value)) if key == "value" else _write(parts, key, value)
        parts.append(f"</{name}>")
    else:
        parts.append(f"<{name}>{_text(content)}</{name}>")


def _text(value: object) -> str:
    if isinstance(value, str):
        return _SPECIAL.sub(_escaped, value)
    return str(value).lower()  # Also spells booleans.


def _escaped(match: re.Match[str]) -> str:
    return _ESCAPES.get(match[0], "")
