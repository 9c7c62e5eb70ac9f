"""Limits how often one address may try something, such as a password."""

import ipaddress
import math
import threading
import time
from collections.abc import Hashable

from cachetools import LRUCache, TTLCache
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
        self._lock = threading.RLock()

    def count(self, request: HttpRequest) -> None:
        """Note a try, or raise ThrottledError."""
        address = _address(request)
        with self._lock:
            self._tries[address] = [*self._within_limit(address), time.monotonic()]

    def forgive(self, request: HttpRequest) -> None:
        """Take back a try that turned out right."""
        with self._lock:
            if tries := self._tries.get(_address(request)):
                tries.pop()

    def reset(self) -> None:
        with self._lock:
            self._tries.clear()

    def _within_limit(self, address: str) -> list[float]:
        """Return the address's recent tries, or raise ThrottledError if it may make no more."""
        now = time.monotonic()
        tries = [at for at in self._tries.get(address, ()) if at > now - WINDOW_S]
        if len(tries) >= self._per_minute:
            raise ThrottledError(self._what, self._per_minute, math.ceil(tries[0] + WINDOW_S - now))
        return tries


class SecretThrottle(Throttle):
    """For apps, which send their secret with every request and retry a wrong one without end."""

    def __init__(self, what: str, per_minute: int) -> None:
        super().__init__(what, per_minute)
        self._wrong: TTLCache[Hashable, bool] = TTLCache(MAX_ADDRESSES, WINDOW_S)
        self._admitted: LRUCache[Hashable, bool] = LRUCache(MAX_ADDRESSES)

    def count_once(self, request: HttpRequest, secret: Hashable) -> bool:
        """Note a wrong secret and say whether it is a new one, or raise ThrottledError."""
        key = (_address(request), secret)
        with self._lock:
            if is_new := key not in self._wrong:
                self.count(request)
            self._wrong[key] = True
        return is_new

    def admit(self, request: HttpRequest, secret: Hashable) -> None:
        """Let a right secret in. Past the limit, only one that has worked from this address."""
        address = _address(request)
        with self._lock:
            if not self._admitted.get((address, secret)):
                self._within_limit(address)
                self._admitted[address, secret] = True

    def reset(self) -> None:
        with self._lock:
            super().reset()
            self._wrong.clear()
            self._admitted.clear()


def _address(request: HttpRequest) -> str:
    """Return the caller's address; for IPv6 its /64, which one subscriber holds whole."""
    address = request.META.get("REMOTE_ADDR", "")
    return str(ipaddress.ip_network((address, 64), strict=False)) if ":" in address else address


failed_logins = Throttle("failed sign-ins", per_minute=10)
failed_app_logins = SecretThrottle("wrong app passwords", per_minute=10)
