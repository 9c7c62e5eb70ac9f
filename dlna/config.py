"""The DLNA settings."""

import socket
from ipaddress import IPv4Network, IPv6Network, ip_network

from ister.config import Config
from ister.errors import IsterError


class DlnaConfig(Config, frozen=True):
    dlna_name: str | None = None
    dlna_allow: tuple[str, ...] = ()
    dlna_flat_folders: bool = False
    dlna_file_names: bool = False
    dlna_sort_by_title: bool = False
    dlna_artist_album_folders: bool = False

    @property
    def friendly_name(self) -> str:
        return self.dlna_name or f"Ister on {socket.gethostname()}"

    @property
    def allowed_networks(self) -> list[IPv4Network | IPv6Network]:
        try:
            return [ip_network(text.strip(), strict=False) for text in self.dlna_allow if text]
        except ValueError as error:
            raise IsterError(
                f"The setting dlna_allow is wrong: {error}. "
                "List addresses or subnets, such as 192.168.1.20 or 192.168.1.0/24."
            ) from error
