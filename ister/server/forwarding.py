"""Restores what a reverse proxy hides: who called, and at which address."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from django.urls import is_valid_path

from ister import config
from ister.catalog.nodes import own_url
from ister.errors import IsterError

_PREFIX = re.compile(r"(/[\w.~-]+)+", re.ASCII)
_DEFAULT_PORTS = {"http": "80", "https": "443"}


@dataclass(frozen=True, slots=True)
class Forwarding:
    proxies: tuple[IPv4Network | IPv6Network, ...] = ()
    prefix: str = ""  # The path of this node's URL, as WSGI spells one.

    @classmethod
    def configured(cls) -> Self:
        named = config.read(config.CoreConfig).trusted_proxies
        try:
            proxies = tuple(ip_network(network, strict=False) for network in named)
        except ValueError as error:
            raise IsterError(f"The setting ISTER_TRUSTED_PROXIES is wrong: {error}.") from error
        return cls(proxies, unquote(urlsplit(own_url()).path).encode().decode("latin-1"))

    def restore(self, environ: dict[str, Any]) -> None:
        names = ("FOR", "PROTO", "HOST", "PORT", "PREFIX")
        told = {name: environ.pop(f"HTTP_X_FORWARDED_{name}", "") for name in names}
        prefix = self.prefix
        if any(told.values()) and self._is_proxy(_address(environ["REMOTE_ADDR"])):
            # Each proxy adds its own caller, so all before the first stranger is hearsay.
            for hop in map(_address, reversed(told["FOR"].split(","))):
                environ["REMOTE_ADDR"] = str(hop or environ["REMOTE_ADDR"])
                if not self._is_proxy(hop):
                    break
            first = {name: value.partition(",")[0].strip() for name, value in told.items()}
            _restore_origin(environ, first["PROTO"].lower(), first["HOST"], first["PORT"])
            if not prefix and _PREFIX.fullmatch(named := first["PREFIX"].rstrip("/")):
                prefix = named
        if prefix:
            environ |= {"SCRIPT_NAME": prefix, "PATH_INFO": _below(prefix, environ["PATH_INFO"])}

    def _is_proxy(self, address: IPv4Address | IPv6Address | None) -> bool:
        if address is None:
            return False
        return address.is_loopback or any(address in network for network in self.proxies)


def _address(text: str) -> IPv4Address | IPv6Address | None:
    """Some proxies add the caller's port."""
    text = text.strip()
    if text.startswith("[") or text.count(":") == 1:
        text = text.partition("]")[0][1:] if text.startswith("[") else text.partition(":")[0]
    try:
        address = ip_address(text.partition("%")[0])
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _restore_origin(environ: dict[str, Any], scheme: str, host: str, port: str) -> None:
    if scheme in ("https", "wss"):
        environ["wsgi.url_scheme"] = "https"
    if host := host or environ.get("HTTP_HOST", ""):
        lacks_port = ":" not in host.rpartition("]")[2]
        is_unusual = port.isdecimal() and port != _DEFAULT_PORTS[environ["wsgi.url_scheme"]]
        environ["HTTP_HOST"] = f"{host}:{port}" if lacks_port and is_unusual else host


def _below(prefix: str, path: str) -> str:
    """A proxy may have taken the prefix off already, and a route may start with the same word."""
    if path != prefix and not path.startswith(f"{prefix}/"):
        return path
    rest = path.removeprefix(prefix) or "/"
    return rest if is_valid_path(rest) or not is_valid_path(path) else path
