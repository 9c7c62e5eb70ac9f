"""SOAP calls, replies and UPnP faults."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

from lxml import etree

from dlna.upnp.services import Service
from dlna.upnp.xmltext import DECLARATION, escape

MAX_BODY_BYTES = 1024 * 1024

# Bytes are already escaped.
Outputs = Mapping[str, str | int | bytes]

_OPENING = (
    f'{DECLARATION}<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/" '
    's:encodingStyle="http://schemas.xmlsoap.org/soap/encoding/"><s:Body>'
)
_CLOSING = "</s:Body></s:Envelope>"
_UNSIGNED = re.compile(r"\+?[0-9]{1,10}")
_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)


class Fault(IntEnum):
    INVALID_ACTION = 401
    INVALID_ARGS = 402
    ACTION_FAILED = 501
    NO_SUCH_OBJECT = 701
    INVALID_CONNECTION_REFERENCE = 706
    INVALID_SEARCH_CRITERIA = 708
    NO_SUCH_CONTAINER = 710


class UpnpError(Exception):
    def __init__(self, fault: Fault, cause: str) -> None:
        super().__init__(cause)
        self.fault = fault


@dataclass(frozen=True, slots=True)
class Call:
    action: str
    arguments: Mapping[str, str]

    def text(self, *names: str) -> str:
        """Return a required argument, under the first of its names that is present."""
        for name in names:
            if name in self.arguments:
                return self.arguments[name]
        raise UpnpError(Fault.INVALID_ARGS, f"{names[0]} is missing")

    def optional(self, name: str) -> str:
        return self.arguments.get(name, "")

    def number(self, name: str) -> int:
        text = self.optional(name) or "0"
        if not _UNSIGNED.fullmatch(text) or int(text) >= 2**32:
            raise UpnpError(Fault.INVALID_ARGS, f"{name} must be a number from 0 to 4294967295")
        return int(text)


def parse_call(service: Service, soap_action: str, body: bytes) -> Call:
    action = soap_action.strip('" ').rpartition("#")[2]
    if action not in service.actions:
        raise UpnpError(Fault.INVALID_ACTION, f"SOAPACTION names no action of {service.name}")
    try:
        envelope = etree.fromstring(body.lstrip(), _PARSER)
    except etree.XMLSyntaxError as error:
        raise UpnpError(Fault.INVALID_ARGS, f"The body is not XML: {error}") from error
    if envelope.getroottree().docinfo.doctype:  # type: ignore[union-attr]
        raise UpnpError(Fault.INVALID_ARGS, "A DOCTYPE is not allowed")
    element = envelope.find(f"{{*}}Body/{{*}}{action}")
    if element is None:
        raise UpnpError(Fault.INVALID_ACTION, f"The body does not call {action}")
    return Call(
        action, {child.tag.rpartition("}")[2]: (child.text or "").strip() for child in element}
    )


def write_reply(service: Service, action: str, outputs: Outputs) -> bytes:
    parts = [f'{_OPENING}<u:{action}Response xmlns:u="{service.type}">'.encode()]
    for name in service.actions[action].outputs:
        value = outputs[name]
        text = value if isinstance(value, bytes) else escape(str(value)).encode()
        parts += f"<{name}>".encode(), text, f"</{name}>".encode()
    parts.append(f"</u:{action}Response>{_CLOSING}".encode())
    return b"".join(parts)


def write_fault(error: UpnpError) -> bytes:
    return (
        f"{_OPENING}<s:Fault><faultcode>s:Client</faultcode><faultstring>UPnPError</faultstring>"
        '<detail><UPnPError xmlns="urn:schemas-upnp-org:control-1-0">'
        f"<errorCode>{error.fault.value}</errorCode>"
        f"<errorDescription>{escape(str(error)[:250])}</errorDescription>"
        f"</UPnPError></detail></s:Fault>{_CLOSING}"
    ).encode()
