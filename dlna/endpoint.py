"""The DLNA port: guards and routes."""

import asyncio
from functools import lru_cache

from aiohttp import web

from dlna import streaming
from dlna.control import Control, Question
from dlna.devices import Devices
from dlna.publication import Publication
from dlna.upnp.description import DESCRIPTION_PATH, ICONS, SERVER_NAME, describe_device, draw_icon
from dlna.upnp.gena import Events
from dlna.upnp.guards import Audience, authority, is_literal_host, parse_address
from dlna.upnp.services import SERVICES, describe_service
from dlna.upnp.soap import MAX_BODY_BYTES
from dlna.upnp.xmltext import CONTENT_TYPE
from ister.net.sender import invite_body

BODY_TIMEOUT_S = 30

_CONTROL_PATHS = {service.control_path: service for service in SERVICES}
_EVENTS_PATHS = {service.events_path: service for service in SERVICES}
_SERVICE_DESCRIPTIONS = {each.description_path: describe_service(each) for each in SERVICES}
_CLIENT_HEADERS = ("User-Agent", "X-AV-Client-Info", "FriendlyName.DLNA.ORG")
_XML_HEADERS = {"Content-Type": CONTENT_TYPE, "Server": SERVER_NAME, "EXT": ""}

_peer_address = lru_cache(maxsize=256)(parse_address)
_is_literal_host = lru_cache(maxsize=256)(is_literal_host)


class Endpoint:
    def __init__(
        self, udn: str, publication: Publication, events: Events, devices: Devices
    ) -> None:
        self.name = ""
        self.audience = Audience((), ())
        self._udn = udn
        self._publication = publication
        self._control = Control(publication)
        self._events = events
        self._devices = devices

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.remote is None or not self.audience.admits(
            peer := _peer_address(request.remote)
        ):
            raise web.HTTPForbidden(text="This address is not allowed. See the setting dlna_allow.")
        base_url, path = _base_url(request), request.path
        names = " ".join([request.headers.get(name, "") for name in _CLIENT_HEADERS])
        brand = self._devices.see(request.remote, names)
        if service := _CONTROL_PATHS.get(path):
            _require_method(request, "POST")
            action, body = request.headers.get("SOAPACTION", ""), await _read_body(request)
            question = Question(service, action, body, base_url, brand)
            status, reply = await self._control.reply(question)
            return web.Response(status=status, body=reply, headers=_XML_HEADERS)
        if service := _EVENTS_PATHS.get(path):
            _require_method(request, "SUBSCRIBE", "UNSUBSCRIBE")
            return await self._events.handle(request, service, peer)
        _require_method(request, "GET", "HEAD")
        if path == DESCRIPTION_PATH:
            return web.Response(
                body=describe_device(self.name, self._udn, brand), headers=_XML_HEADERS
            )
        if path in _SERVICE_DESCRIPTIONS:
            return web.Response(body=_SERVICE_DESCRIPTIONS[path], headers=_XML_HEADERS)
        if path in ICONS:
            icon = await asyncio.to_thread(draw_icon, *ICONS[path])
            return web.Response(body=icon, content_type=ICONS[path][1])
        return await streaming.serve(request, self._publication.snapshot.tree, base_url, brand)


def _require_method(request: web.BaseRequest, *methods: str) -> None:
    if request.method not in methods:
        raise web.HTTPMethodNotAllowed(request.method, methods)


def _base_url(request: web.BaseRequest) -> str:
    """Return where the client reached us, which a container's port mapping can change."""
    host = request.headers.get("Host")
    if host is not None:
        if not _is_literal_host(host):
            raise web.HTTPBadRequest(text="Use the server's IP address, not a name.")
        if ":" in host.rpartition("]")[2]:
            return f"http://{host}"
    address, port, *_ = request.get_extra_info("sockname", ("127.0.0.1", 0))
    return f"http://{authority(parse_address(address), port)}"


async def _read_body(request: web.BaseRequest) -> bytes:
    too_large = (request.content_length or 0) > MAX_BODY_BYTES
    if not too_large and request.content.is_eof() and request.content.total_bytes <= MAX_BODY_BYTES:
        return request.content.read_nowait()
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT_S):
            if not too_large:
                await invite_body(request)
            while not too_large and (chunk := await request.content.readany()):
                body += chunk
                too_large = len(body) > MAX_BODY_BYTES
    except (OSError, web.RequestPayloadError) as error:
        raise web.HTTPBadRequest(text="The body did not arrive whole.") from error
    if too_large:
        raise web.HTTPRequestEntityTooLarge(MAX_BODY_BYTES, 0, text="A SOAP body is at most 1 MiB.")
    return bytes(body)
