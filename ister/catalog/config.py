"""The catalog's settings."""

from ister.config import Config


class RatingsConfig(Config, frozen=True):
    metadata_country: str = "US"  # Whose age ratings to fetch, and how to read one such as "A".
