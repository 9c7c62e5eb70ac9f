"""Limits how often one address may try something, such as a password."""

import ipaddress
import math
import threading
import time
from collections import deque

from django.http import HttpRequest

from ister.errors import IsterError

WINDOW_S = 60


class ThrottledError(IsterError):
    def __init__(self, what: str, wait_s: int) -> None:
        super().__init__(f"Too many {what} from your address. Try again in {wait_s} seconds.")
        self.headers = {"Retry-After": str(wait_s)}


class Throttle:
    """A try counts from its start, so that many at once gain nothing."""

    def __init__(self, what: str, per_minute: int) -> None:
        self._what = what
        self._per_minute = per_minute
        self._tries: dict[str, deque[float]] = {}  # The address that tried last is last.
        self._lock = threading.Lock()

    def count(self, request: HttpRequest) -> None:
        """Note a try, or raise ThrottledError."""
        address, now = _address(request), time.monotonic()
        with self._lock:
            while self._tries and not self._recent(oldest := next(iter(self._tries)), now):
                del self._tries[oldest]
            tries = self._recent(address, now)
            if len(tries) >= self._per_minute:
                raise ThrottledError(self._what, math.ceil(tries[0] + WINDOW_S - now))
            tries.append(now)
            self._tries.pop(address, None)
            self._tries[address] = tries

    def forgive(self, request: HttpRequest) -> None:
        """Take back a try that turned out right."""
        with self._lock:
            if tries := self._tries.get(_address(request)):
                tries.pop()

    def _recent(self, address: str, now: float) -> deque[float]:
        tries = self._tries.get(address, deque())
        while tries and tries[0] <= now - WINDOW_S:
            tries.popleft()
        return tries


def _address(request: HttpRequest) -> str:
    """One IPv6 subscriber has a whole /64."""
    address = request.META.get("REMOTE_ADDR", "")
    return str(ipaddress.ip_network((address, 64), strict=False)) if ":" in address else address


failed_logins = Throttle("failed sign-ins", per_minute=10)
