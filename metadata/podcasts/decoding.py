"""Parsing what a feed's host sent, apart from the process that asked for it."""

from collections.abc import Callable

from ister.jobs.decoders import In, Out, decode
from ister.media.facts import UnreadableError

TIMEOUT_S = 120


def decode_one(function: Callable[[In], Out], value: In) -> Out:
    """Raises UnreadableError for bad content, and OSError for an outage."""
    [outcome] = decode(function, [value], timeout_s=TIMEOUT_S, niceness=5)
    if isinstance(outcome.error, OSError | UnreadableError):
        raise outcome.error
    if outcome.value is None:
        raise UnreadableError(f"It cannot be read ({type(outcome.error).__name__}).")
    return outcome.value
