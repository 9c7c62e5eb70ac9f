"""Limits how often one address may try something, such as a password."""

import ipaddress
import math
import threading
import time

from cachetools import TTLCache
from django.http import HttpRequest

from ister.errors import IsterError

WINDOW_S = 60
MAX_ADDRESSES = 100_000


class ThrottledError(IsterError):
    def __init__(self, what: str, per_minute: int, wait_s: int) -> None:
        super().__init__(
            f"Too many {what} from your address: the limit is {per_minute} a minute. "
            f"Try again in {wait_s} seconds."
        )
        self.headers = {"Retry-After": str(wait_s)}


class Throttle:
    """Counts each try before it is checked, so that parallel tries cannot pass the limit."""

    def __init__(self, what: str, per_minute: int) -> None:
        self._what = what
        self._per_minute = per_minute
        self._tries: TTLCache[str, list[float]] = TTLCache(MAX_ADDRESSES, WINDOW_S)
        self._lock = threading.Lock()

    def count(self, request: HttpRequest) -> None:
        """Note a try, or raise ThrottledError."""
        address, now = _address(request), time.monotonic()
        with self._lock:
            tries = [at for at in self._tries.get(address, ()) if at > now - WINDOW_S]
            if len(tries) >= self._per_minute:
                wait_s = math.ceil(tries[0] + WINDOW_S - now)
                raise ThrottledError(self._what, self._per_minute, wait_s)
            self._tries[address] = [*tries, now]

    def forgive(self, request: HttpRequest) -> None:
        """Take back a try that turned out right."""
        with self._lock:
            if tries := self._tries.get(_address(request)):
                tries.pop()

    def reset(self) -> None:
        with self._lock:
            self._tries.clear()


def _address(request: HttpRequest) -> str:
    """Return the caller's address; for IPv6 its /64, which one subscriber holds whole."""
    address = request.META.get("REMOTE_ADDR", "")
    return str(ipaddress.ip_network((address, 64), strict=False)) if ":" in address else address


failed_logins = Throttle("failed sign-ins", per_minute=10)
