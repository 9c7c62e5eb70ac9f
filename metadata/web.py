"""Calls to outside services, at a pace that every worker and node shares through the database."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlencode

import msgspec
from django.db.models.functions import Now

from ister import __version__, config
from ister.errors import IsterError
from ister.net import client
from ister.net.errors import RefusedError, RemoteError, StatusError, TooLargeError
from ister.net.transfer import Request
from metadata.config import MetadataConfig, is_offline
from metadata.models import Pace

OFFLINE = "ISTER_OFFLINE is set, so no provider was asked. Unset it to fetch metadata."
MAX_REPLY_BYTES = 16 * 1024 * 1024
PATIENCE_S = 8.0
# Once failing services have cost this much in all, nothing waits long for the others.
WASTE_BUDGET_S = 20.0
SHORT_PATIENCE_S = 2.5
THROTTLED_TRIES = 4
FIRST_BACKOFF_S = 1.0
MAX_BACKOFF_S = 6 * 3600
FAILURES_IN_A_ROW = 3


@dataclass(frozen=True, slots=True)
class Service:
    name: str
    interval_s: float = 0
    refusal_remedy: str = "Set ISTER_CONTACT to your e-mail address."
    anonymous_interval_s: float = 0  # Where callers who name no contact must go slower.
    operator: str | None = None  # Services of one operator share its limit.

    @property
    def pace_name(self) -> str:
        return self.operator or self.name


def wikimedia(name: str) -> Service:
    """Return a site of Wikimedia's. In all they take 200 calls a minute, or 10 if anonymous."""
    return Service(name, 0.35, anonymous_interval_s=6.5, operator="Wikimedia")


class ProviderError(IsterError):
    """A request failed, and may work later."""


class AbsentError(ProviderError):
    """The service has nothing of use under that id or address."""


class OutageError(ProviderError):
    """The service was not asked, as it is known to be down or to want a pause."""


class Troubles(msgspec.Struct):
    """What went wrong with each service in one pass."""

    outages: dict[str, str] = {}
    pauses_s: dict[str, float] = {}  # For those of the outages that are only a rate limit.
    failures: dict[str, int] = {}
    wasted_s: dict[str, float] = {}


@dataclass(slots=True)
class Web:
    troubles: Troubles = field(default_factory=Troubles)
    check: Callable[[], None] = lambda: None  # Called while waiting; it may raise to stop.
    settings: MetadataConfig = field(default_factory=lambda: config.read(MetadataConfig))
    last_was_public: bool = True

    def json(
        self, service: Service, url: str, headers: Mapping[str, str] | None = None, **query: object
    ) -> dict[str, Any]:
        given = urlencode({name: value for name, value in query.items() if value is not None})
        accepting = {"Accept": "application/json", **(headers or {})}
        body = self.get(service, f"{url}?{given}" if given else url, accepting)
        try:
            return msgspec.json.decode(body, type=dict[str, Any])
        except (ValueError, RecursionError, msgspec.DecodeError):
            raise self._failure(service, "its reply is no JSON object") from None

    def get(
        self,
        service: Service,
        url: str,
        headers: Mapping[str, str] | None = None,
        *,
        max_bytes: int = MAX_REPLY_BYTES,
        public_only: bool = False,
    ) -> bytes:
        if is_offline():
            raise OutageError(OFFLINE)
        contact = f" ({self.settings.contact})" if self.settings.contact else ""
        sent = {"User-Agent": f"Ister/{__version__}{contact}", **(headers or {})}
        for attempt in range(THROTTLED_TRIES):
            self._await_turn(service)
            patience_s = PATIENCE_S if self._spare_s() > 0 else SHORT_PATIENCE_S
            limits: dict[str, Any] = {"timeout_s": 2 * patience_s, "stall_timeout_s": patience_s}
            request = Request(
                url, "GET", sent, None, public_only, compressed=True, max_bytes=max_bytes, **limits
            )
            started = time.monotonic()
            try:
                with client.open_request(request) as reply:
                    body = b"".join(reply)
            except RemoteError as error:
                self._waste(service, time.monotonic() - started)
                if not isinstance(error, StatusError) or error.status not in (429, 503):
                    raise self._verdict(service, error) from error
                asked_s = retry_after_s(error.headers.get("retry-after", ""))
                pause_s = _pause(service, asked_s or FIRST_BACKOFF_S * 2**attempt)
                cause = str(error)
            else:
                self.last_was_public = reply.public
                self._recovered(service)
                return body
        self.troubles.pauses_s[service.name] = pause_s
        raise self._failure(service, cause, is_outage=True)

    def _await_turn(self, service: Service) -> None:
        """Wait until the service may be called, by the database's clock, which all nodes share."""
        if outage := self.troubles.outages.get(service.name):
            raise OutageError(outage)
        anonymous_s = 0 if self.settings.contact else service.anonymous_interval_s
        interval_s = max(service.interval_s, anonymous_s)
        pace = Pace.objects.filter(service=service.pace_name)
        following = Now() + timedelta(seconds=interval_s)
        while not pace.filter(next_at__lte=Now()).update(next_at=following):
            self.check()
            times = pace.annotate(now=Now()).values_list("next_at", "now").first()
            if times is None:
                first = Pace(service=service.pace_name, next_at=Now())
                Pace.objects.bulk_create([first], ignore_conflicts=True)
                continue
            wait_s = (times[0] - times[1]).total_seconds()
            if wait_s > MAX_BACKOFF_S:  # No pause is that long, so the clock was set back.
                pace.filter(next_at=times[0]).update(next_at=Now())
                continue
            if wait_s > max(self._spare_s(), 2 * interval_s, FIRST_BACKOFF_S):
                self.troubles.pauses_s[service.name] = wait_s
                outage = f"{service.name} is busy or rate-limited, and asks to wait {wait_s:.0f} s"
                self.troubles.outages[service.name] = outage
                raise OutageError(outage)
            nap_s = min(max(wait_s, 0.001), 1)
            time.sleep(nap_s)
            self._waste(service, nap_s if wait_s > interval_s else 0)

    def _verdict(self, service: Service, error: RemoteError) -> ProviderError:
        status = error.status if isinstance(error, StatusError) else 0
        if status in (400, 404, 410) or isinstance(error, RefusedError | TooLargeError):
            self._recovered(service)
            return AbsentError(f"{service.name}: {error}")
        if status in (401, 403):
            cause = f"it refused the request with {status}. {service.refusal_remedy}".rstrip(". ")
            return self._failure(service, cause, is_outage=status == 401)
        cause = f"it answered {status}" if status else str(error)
        return self._failure(service, cause, is_outage=not status)

    def _failure(self, service: Service, cause: str, *, is_outage: bool = False) -> ProviderError:
        message = f"{service.name} failed: {cause}"
        failures = self.troubles.failures
        failures[service.name] = failures.get(service.name, 0) + 1
        if is_outage or failures[service.name] >= FAILURES_IN_A_ROW:
            self.troubles.outages[service.name] = message
        return ProviderError(message)

    def _recovered(self, service: Service) -> None:
        self.troubles.failures.pop(service.name, None)
        self.troubles.wasted_s.pop(service.name, None)

    def _waste(self, service: Service, seconds: float) -> None:
        self.troubles.wasted_s[service.name] = self.troubles.wasted_s.get(service.name, 0) + seconds

    def _spare_s(self) -> float:
        return WASTE_BUDGET_S - sum(self.troubles.wasted_s.values())


def retry_after_s(header: str) -> float | None:
    """The header holds seconds or a date."""
    if header.strip().isdecimal():
        return float(header)
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(header).timestamp() - time.time())
    return None


def _pause(service: Service, seconds: float) -> float:
    seconds = min(seconds, MAX_BACKOFF_S)
    until = Now() + timedelta(seconds=seconds)
    Pace.objects.filter(service=service.pace_name, next_at__lt=until).update(next_at=until)
    return seconds
