"""The port, the SSDP announcements and the tree, which exist only while a library is shared."""

import asyncio
import logging
import socket
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass

from aiohttp import web
from cachetools.func import ttl_cache
from django.db import DatabaseError

from dlna.actions import evented_states
from dlna.config import DlnaConfig
from dlna.content.libraries import SharedLibrary
from dlna.devices import Devices, save_devices
from dlna.endpoint import Endpoint
from dlna.publication import Publication, unique_device_name
from dlna.threads import WRITES
from dlna.upnp.gena import Events
from dlna.upnp.guards import (
    Address,
    Audience,
    authority,
    choose_audience,
    list_links,
)
from dlna.upnp.services import CONTENT_DIRECTORY
from dlna.upnp.ssdp import Discovery
from ister import config
from ister.errors import IsterError
from ister.net.sender import http_server
from ister.storage.base import describe

SAVE_DEVICES_EVERY_S = 1
NETWORK_CHECK_S = 3

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Situation:
    libraries: Sequence[SharedLibrary]
    settings: DlnaConfig
    audience: Audience


class SharingSession(AsyncExitStack):
    async def follow(self, situation: Situation) -> None:
        self._endpoint.name = situation.settings.friendly_name
        self._endpoint.audience = situation.audience
        self._discovery.follow(situation.audience)
        await self._publication.follow(situation.libraries, situation.settings)

    async def open(self, host: Address, port: int, situation: Situation) -> None:
        # Listening first lets a TV that asks early wait for the catalog instead of being refused.
        listener = self.enter_context(_listen(host, port))
        udn, events, devices = unique_device_name(), Events(evented_states(0)), Devices()
        self.callback(events.close)
        self._publication = Publication(
            lambda update_id: events.publish(CONTENT_DIRECTORY, {"SystemUpdateID": update_id})
        )
        self.callback(self._publication.close)
        await self._publication.open(situation.libraries, situation.settings)
        self.callback(asyncio.create_task(_keep_saving(devices)).cancel)

        self._endpoint = Endpoint(udn, self._publication, events, devices)
        server = http_server(self._endpoint.handle)
        runner = web.ServerRunner(server, shutdown_timeout=0.2)
        await runner.setup()
        self.push_async_callback(runner.cleanup)
        self._discovery = Discovery(udn, port)
        self.callback(self._discovery.close)
        await self.follow(situation)
        await web.SockSite(runner, listener).start()
        addresses = [link.address.ip for link in situation.audience.links] or [host]
        logger.info(
            "DLNA: sharing as %r at %s",
            situation.settings.friendly_name,
            ", ".join(authority(address, port) for address in addresses),
        )


def _listen(host: Address, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (str(host), port),
            family=socket.AF_INET if host.version == 4 else socket.AF_INET6,
            dualstack_ipv6=host.version == 6 and host.is_unspecified,
        )
    except OSError as error:
        raise IsterError(
            f"Cannot listen on {authority(host, port)}: {describe(error).partition(' (while')[0]}. "
            "Stop the other media server, or choose another port with --dlna-port."
        ) from error


async def _keep_saving(devices: Devices) -> None:
    while True:
        await asyncio.sleep(SAVE_DEVICES_EVERY_S)
        if unsaved := devices.take_unsaved():
            try:
                await WRITES.run(save_devices, unsaved)
            except DatabaseError as error:
                logger.warning("DLNA cannot note its devices: %s", error)


def look_around(host: Address, libraries: Sequence[SharedLibrary]) -> Situation:
    settings = config.read(DlnaConfig)
    return Situation(libraries, settings, _audience(host, settings))


@ttl_cache(1, NETWORK_CHECK_S)
def _audience(host: Address, settings: DlnaConfig) -> Audience:
    return choose_audience(list_links(), host, settings.allowed_networks)
