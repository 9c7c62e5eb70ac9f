"""Who may talk to the server. DLNA has no login, so addresses are all there is to go by."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import (
    IPv4Address,
    IPv4Interface,
    IPv4Network,
    IPv6Address,
    IPv6Interface,
    IPv6Network,
    ip_address,
    ip_interface,
)
from urllib.parse import urlsplit

import ifaddr

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

_HOST = re.compile(r"(?:(?P<v4>[0-9.]+)|\[(?P<v6>[0-9a-f:.]+)\]|localhost)(?::[0-9]{1,5})?", re.I)


@dataclass(frozen=True, slots=True)
class Link:
    """One of this machine's addresses, with its subnet and its interface."""

    interface_index: int
    address: IPv4Interface | IPv6Interface


@dataclass(frozen=True, slots=True)
class Audience:
    """The networks that may use the server, and the links on which it shows itself."""

    networks: tuple[Network, ...]
    links: tuple[Link, ...]

    def admits(self, address: Address) -> bool:
        return address.is_loopback or any(address in network for network in self.networks)


def list_links() -> list[Link]:
    return [
        Link(
            adapter.index or 0,
            ip_interface(f"{ip.ip if ip.is_IPv4 else ip.ip[0]}/{ip.network_prefix}"),
        )
        for adapter in ifaddr.get_adapters()
        for ip in adapter.ips
    ]


def choose_audience(links: Iterable[Link], host: Address, allowed: Iterable[Network]) -> Audience:
    """Decide for a server that listens on `host`. An allow list replaces the private subnets."""
    outward = [
        link for link in links if not (link.address.ip.is_loopback or link.address.ip.is_link_local)
    ]
    networks = tuple(allowed) or tuple(
        link.address.network for link in outward if link.address.network.is_private
    )
    by_subnet: dict[tuple[int, Network], Link] = {}
    for link in outward:
        subnet = link.address.network
        listening = link.address.ip == host or (
            host.is_unspecified and host.version >= subnet.version
        )
        if listening and any(subnet.overlaps(network) for network in networks):
            by_subnet.setdefault((link.interface_index, subnet), link)
    return Audience(networks, tuple(by_subnet.values()))


def parse_address(text: str) -> Address:
    address = ip_address(text.partition("%")[0])
    return getattr(address, "ipv4_mapped", None) or address


def authority(address: Address, port: int) -> str:
    return f"[{address}]:{port}" if address.version == 6 else f"{address}:{port}"


def is_literal_host(header: str) -> bool:
    """Check the Host header against DNS rebinding, by which a web page could read our replies."""
    if match := _HOST.fullmatch(header):
        with suppress(ValueError):
            return bool(ip_address(match["v4"] or match["v6"] or "::1"))
    return False


def choose_callback(header: str, subscriber: Address) -> str | None:
    """Return the first callback that leads to the subscriber itself, and so to nobody else."""
    for url in re.findall(r"<([!-;=?-~]+)>", header):
        with suppress(ValueError):
            parts = urlsplit(url)
            if (
                parts.scheme == "http"
                and is_literal_host(parts.netloc)
                and parts.port != 0
                and parse_address(parts.hostname or "") == subscriber
            ):
                return url
    return None
