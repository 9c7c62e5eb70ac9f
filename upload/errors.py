"""The refusals that a client of uploads has to tell apart."""

from ister.errors import IsterError
from upload.messages import Ack


class ConflictError(IsterError):
    """The directory is read-only, the target is taken, or the session or file is closed."""

    http_status = 409


class OutOfStepError(IsterError):
    """The client has to go on at `ack.received_bytes`."""

    http_status = 409

    def __init__(self, ack: Ack) -> None:
        super().__init__(f"Continue at byte {ack.received_bytes}.")
        self.ack = ack


class WrongNodeError(IsterError):
    """Another node writes to that directory."""

    http_status = 421


class UnavailableError(IsterError):
    """Uploads are switched off, or the storage has failed."""

    http_status = 503


class NoSpaceError(IsterError):
    """The disk is full, or would be."""

    http_status = 507
