"""See `ister.instants`."""

from ister.instants import instant

__all__ = ["instant"]
