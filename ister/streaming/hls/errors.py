"""The one failure that is particular to streams."""


class NotReadyError(Exception):
    """A part cannot be had now, but asking again later may succeed."""
