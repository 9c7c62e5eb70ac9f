"""Whether TVs can find and use what is shared."""

from collections.abc import Iterator
from ipaddress import IPv4Address
from pathlib import Path

from dlna import state
from dlna.config import DlnaConfig
from dlna.upnp.guards import choose_audience, list_links
from ister import config
from ister.catalog.kinds import LIBRARIES
from ister.catalog.models import Library
from ister.checks import Finding, Level

_CONTAINER_MARKERS = ("/.dockerenv", "/run/.containerenv")
_CONTAINER_BRIDGES = ("172.", "10.88.")


def check_dlna() -> Iterator[Finding]:
    allowed = config.read(DlnaConfig).allowed_networks
    shared = list(Library.objects.filter(dlna=True).order_by("name"))
    if not shared:
        yield Finding(Level.OK, "DLNA", "No library is shared, so no DLNA port is open.")
        return
    if alert := state.failure():
        yield Finding(Level.ERROR, alert.summary, alert.detail)
        return
    audience = choose_audience(list_links(), IPv4Address("0.0.0.0"), allowed)
    addresses = [str(link.address.ip) for link in audience.links]
    in_container = any(Path(marker).exists() for marker in _CONTAINER_MARKERS)
    if not addresses:
        yield Finding(
            Level.WARNING,
            "DLNA",
            "No TV can discover the server: it has no address in a private or allowed subnet. "
            "Connect it to the TVs' network, or name that network in dlna_allow.",
        )
    elif in_container and all(address.startswith(_CONTAINER_BRIDGES) for address in addresses):
        yield Finding(
            Level.WARNING,
            "DLNA",
            "This looks like a container on a bridge, which discovery cannot cross. "
            "Run it with the host's network (--network host).",
        )
    else:
        names, networks = ", ".join(map(str, shared)), ", ".join(map(str, audience.networks))
        yield Finding(Level.OK, "DLNA", f"{names} shared with {networks}.")
    for library in shared:
        if (spec := LIBRARIES[library.type]).lists and not spec.playlist_kind:
            message = f"{library} is shared, but TVs play only video, audio and pictures."
            yield Finding(Level.WARNING, "DLNA", message)


CHECKS = [check_dlna]
