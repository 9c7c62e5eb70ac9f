"""What a subscription's function returns. Each `read` runs on a thread, with a new context."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from ister.api.engine.context import Context


@dataclass(frozen=True, slots=True)
class Messages:
    """Each message of a topic, in order. `read` gives its events for this user: none to skip it."""

    topic: str
    read: Callable[[Context, Any], Iterable[object]]


@dataclass(frozen=True, slots=True)
class State:
    """Read on subscribing, after messages of a topic, and at least `every_s`.

    A burst of messages causes one reading. What the last reading also gave is not sent again.
    """

    topic: str
    read: Callable[[Context], Iterable[object]]
    every_s: float | None = None
