"""Settings of the HTTP front."""

from ister.config import Config


class FrontConfig(Config, frozen=True):
    trusted_proxies: tuple[str, ...] = ()  # Addresses and networks, besides loopback.
