"""Discovery: announcing the server on each link, and answering searches for it."""

import asyncio
import logging
import random
import socket
import struct
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from email.utils import formatdate
from ipaddress import ip_address
from itertools import chain, count
from typing import Any

from dlna.upnp.description import DESCRIPTION_PATH, SERVER_NAME
from dlna.upnp.guards import Address, Audience, Link, authority, parse_address
from dlna.upnp.services import DEVICE_TYPE, SERVICES

PORT = 1900
GROUPS = {4: ip_address("239.255.255.250"), 6: ip_address("ff02::c")}
MAX_AGE_S = 1800
MAX_ANSWER_DELAY_S = 0.25
MAX_WAITING_ANSWERS = 256
HOP_LIMIT = 4
REPEAT_AFTER_S = 0.15

# Linux hands a socket the groups that any socket joined, on any interface, unless told not to.
_IP_MULTICAST_ALL = 49

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Search:
    target: str
    max_wait_s: int


def parse_search(datagram: bytes) -> Search | None:
    first, *lines = datagram.decode("latin-1").split("\n")
    if first.split()[:2] != ["M-SEARCH", "*"]:
        return None
    headers = {
        name.strip().upper(): value.strip()
        for name, _, value in (line.partition(":") for line in lines)
    }
    wait = headers.get("MX", "0")
    if headers.get("MAN") != '"ssdp:discover"' or not wait.isdecimal() or "ST" not in headers:
        return None
    return Search(headers["ST"], int(wait[:3]))


@dataclass(frozen=True, slots=True)
class Advertisement:
    """The messages that speak of one device at one address."""

    udn: str
    address: Address
    port: int

    def alive(self) -> list[bytes]:
        return self._notifications({"NTS": "ssdp:alive", **self._whereabouts()})

    def byebye(self) -> list[bytes]:
        return self._notifications({"NTS": "ssdp:byebye"})

    def answers(self, wanted: str) -> list[bytes]:
        headers = {**self._whereabouts(), "DATE": formatdate(usegmt=True), "EXT": ""}
        return [
            _message("HTTP/1.1 200 OK", {**headers, "ST": target, "USN": usn})
            for target, usn in self._names().items()
            if wanted in (target, "ssdp:all")
        ]

    def _notifications(self, headers: dict[str, str]) -> list[bytes]:
        group = authority(GROUPS[self.address.version], PORT)
        return [
            _message("NOTIFY * HTTP/1.1", {"HOST": group, "NT": target, **headers, "USN": usn})
            for target, usn in self._names().items()
        ]

    def _names(self) -> dict[str, str]:
        targets = ["upnp:rootdevice", DEVICE_TYPE, *(service.type for service in SERVICES)]
        return {self.udn: self.udn} | {target: f"{self.udn}::{target}" for target in targets}

    def _whereabouts(self) -> dict[str, str]:
        return {
            "CACHE-CONTROL": f"max-age={MAX_AGE_S}",
            "LOCATION": f"http://{authority(self.address, self.port)}{DESCRIPTION_PATH}",
            "SERVER": SERVER_NAME,
        }


def _message(first_line: str, headers: dict[str, str]) -> bytes:
    lines = [first_line, *(f"{name}: {value}".rstrip() for name, value in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode()


class Discovery:
    """Keeps one beacon on each link of the audience."""

    def __init__(self, udn: str, port: int) -> None:
        self._udn = udn
        self._port = port
        self._beacons: dict[Link, _Beacon] = {}
        self._reported: set[Link] = set()

    def follow(self, audience: Audience) -> None:
        for link, beacon in list(self._beacons.items()):
            beacon.audience = audience
            if link not in audience.links or beacon.failed:
                self._beacons.pop(link).close()
        for link in audience.links:
            if link in self._beacons:
                continue
            advertisement = Advertisement(self._udn, link.address.ip, self._port)
            try:
                self._beacons[link] = _Beacon(link, advertisement, audience)
            except OSError as error:
                if link not in self._reported:
                    self._reported.add(link)
                    logger.warning(
                        "TVs cannot discover Ister at %s yet: %s", link.address.ip, error
                    )

    def close(self) -> None:
        self.follow(Audience((), ()))


class _Beacon:
    def __init__(self, link: Link, advertisement: Advertisement, audience: Audience) -> None:
        self.audience = audience
        self.failed = False
        self._link = link
        self._advertisement = advertisement
        self._group = (str(GROUPS[link.address.version]), PORT)
        self._waiting = 0
        self._loop = asyncio.get_running_loop()
        with ExitStack() as stack:
            family = socket.AF_INET if link.address.version == 4 else socket.AF_INET6
            self._own, listener = (
                stack.enter_context(socket.socket(family, socket.SOCK_DGRAM)) for _ in range(2)
            )
            _bind(link, self._own, listener)
            # This makes players forget an earlier run, which may have had another address.
            for message in advertisement.byebye():
                self._own.sendto(message, self._group)
            for receiver in self._own, listener:
                self._loop.add_reader(receiver, self._receive, receiver)
                stack.callback(self._loop.remove_reader, receiver)
            stack.callback(self._loop.create_task(self._announce()).cancel)
            self._resources = stack.pop_all()

    def close(self) -> None:
        self._send(self._advertisement.byebye() * 2, self._group)
        self._resources.close()

    async def _announce(self) -> None:
        for gap_s in chain((1, 3, 8, 20), (random.uniform(240, 360) for _ in count())):
            for pause_s in REPEAT_AFTER_S, gap_s - REPEAT_AFTER_S:
                if not self._send(self._advertisement.alive(), self._group):
                    self.failed = True
                await asyncio.sleep(pause_s)

    def _receive(self, receiver: socket.socket) -> None:
        try:
            datagram, sender = receiver.recvfrom(2048)
        except OSError:
            return
        search = parse_search(datagram)
        if search is None or self._waiting >= MAX_WAITING_ANSWERS:
            return
        if self._serves(parse_address(sender[0]), by_multicast=receiver is not self._own):
            self._waiting += 1
            delay_s = random.uniform(0, min(search.max_wait_s, MAX_ANSWER_DELAY_S))
            self._loop.call_later(delay_s, self._answer, search.target, sender)

    def _serves(self, asker: Address, by_multicast: bool) -> bool:
        # IPv6 searches come from link-local addresses, and only ever from this link.
        if asker.version == 6 and asker.is_link_local:
            return self._link.address.network in self.audience.networks
        nearest = [link for link in self.audience.links if asker in link.address.network]
        return self.audience.admits(asker) and (
            not by_multicast or not nearest or self._link in nearest
        )

    def _answer(self, target: str, sender: tuple[Any, ...]) -> None:
        self._waiting -= 1
        self._send(self._advertisement.answers(target), sender)

    def _send(self, messages: list[bytes], destination: tuple[Any, ...]) -> bool:
        try:
            for message in messages:
                self._own.sendto(message, destination)
        except OSError:
            return False
        return True


def _bind(link: Link, own: socket.socket, listener: socket.socket) -> None:
    """Set up `own` to send and to take unicast searches, and `listener` for the group."""
    address, group = link.address.ip, GROUPS[link.address.version]
    for each in own, listener:
        each.setblocking(False)
        each.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    own.bind((str(address), PORT))
    if address.version == 4:
        own.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, address.packed)
        own.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_TTL, HOP_LIMIT)
        if sys.platform == "linux":
            listener.setsockopt(socket.IPPROTO_IP, _IP_MULTICAST_ALL, 0)
        listener.bind((str(group), PORT))
        membership = group.packed + address.packed
        listener.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership)
    else:
        own.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_IF, link.interface_index)
        own.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_HOPS, HOP_LIMIT)
        listener.bind((str(group), PORT, 0, link.interface_index))
        membership = group.packed + struct.pack("@I", link.interface_index)
        listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_JOIN_GROUP, membership)
