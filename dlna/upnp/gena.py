"""Event subscriptions."""

import asyncio
import itertools
import re
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import aiohttp
from aiohttp import web
from yarl import URL

from dlna.upnp.guards import Address, choose_callback
from dlna.upnp.services import Service
from dlna.upnp.xmltext import CONTENT_TYPE, DECLARATION, escape

MAX_SUBSCRIBERS = 64
MAX_SUBSCRIPTION_S = 1800
MERGE_WINDOW_S = 0.5
DELIVERY_TIMEOUT_S = 10

State = Mapping[str, str | int]


@dataclass(slots=True)
class _Subscription:
    service: Service
    subscriber: Address
    callback: str
    sid: str = field(default_factory=lambda: f"uuid:{uuid.uuid4()}")
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    expiry: asyncio.TimerHandle | None = None
    delivery: asyncio.Task[None] | None = None


class Events:
    def __init__(self, states: Mapping[Service, State]) -> None:
        self._states = dict(states)
        self._subscriptions: dict[str, _Subscription] = {}

    def publish(self, service: Service, state: State) -> None:
        if state == self._states[service]:
            return
        self._states[service] = state
        for subscription in self._subscriptions.values():
            if subscription.service is service:
                subscription.changed.set()

    def close(self) -> None:
        for subscription in list(self._subscriptions.values()):
            self._drop(subscription)

    async def handle(
        self, request: web.BaseRequest, service: Service, subscriber: Address
    ) -> web.StreamResponse:
        headers = request.headers
        if "SID" in headers or request.method == "UNSUBSCRIBE":
            subscription = self._find(headers, service, subscriber)
        else:
            subscription = self._add(headers, service, subscriber)
        if request.method == "UNSUBSCRIBE":
            self._drop(subscription)
            return web.Response()

        asked = re.fullmatch(r"second-([1-9][0-9]{0,8})", headers.get("TIMEOUT", ""), re.I)
        duration_s = min(int(asked[1]), MAX_SUBSCRIPTION_S) if asked else MAX_SUBSCRIPTION_S
        if subscription.expiry:
            subscription.expiry.cancel()
        loop = asyncio.get_running_loop()
        subscription.expiry = loop.call_later(duration_s, self._drop, subscription)
        response = web.Response(
            headers={"SID": subscription.sid, "TIMEOUT": f"Second-{duration_s}"}
        )
        # The first event must not overtake the reply that tells its SID.
        await response.prepare(request)
        await response.write_eof()
        if subscription.delivery is None and subscription.sid in self._subscriptions:
            subscription.delivery = loop.create_task(self._deliver(subscription))
        return response

    def _find(
        self, headers: Mapping[str, str], service: Service, subscriber: Address
    ) -> _Subscription:
        if "SID" in headers and ("CALLBACK" in headers or "NT" in headers):
            raise web.HTTPBadRequest(text="SID cannot be combined with CALLBACK or NT.")
        found = self._subscriptions.get(headers.get("SID", ""))
        if found is None or (found.service, found.subscriber) != (service, subscriber):
            raise web.HTTPPreconditionFailed(text="No such subscription.")
        return found

    def _add(
        self, headers: Mapping[str, str], service: Service, subscriber: Address
    ) -> _Subscription:
        if headers.get("NT") != "upnp:event":
            raise web.HTTPPreconditionFailed(text="NT must be upnp:event.")
        callback = choose_callback(headers.get("CALLBACK", ""), subscriber)
        if callback is None:
            raise web.HTTPPreconditionFailed(
                text="CALLBACK must be <http://YOUR-ADDRESS:PORT/...>."
            )
        if len(self._subscriptions) >= MAX_SUBSCRIBERS:
            raise web.HTTPServiceUnavailable(text=f"The limit is {MAX_SUBSCRIBERS} subscribers.")
        subscription = _Subscription(service, subscriber, callback)
        self._subscriptions[subscription.sid] = subscription
        return subscription

    def _drop(self, subscription: _Subscription) -> None:
        self._subscriptions.pop(subscription.sid, None)
        for pending in subscription.expiry, subscription.delivery:
            if pending:
                pending.cancel()

    async def _deliver(self, subscription: _Subscription) -> None:
        with suppress(aiohttp.ClientError, TimeoutError):
            for sequence in itertools.count():
                subscription.changed.clear()
                await _notify(subscription, sequence, self._states[subscription.service])
                await asyncio.sleep(MERGE_WINDOW_S)
                await subscription.changed.wait()
        subscription.delivery = None
        self._drop(subscription)


async def _notify(subscription: _Subscription, sequence: int, state: State) -> None:
    properties = "".join(
        f"<e:property><{name}>{escape(str(value))}</{name}></e:property>"
        for name, value in state.items()
    )
    body = (
        f'{DECLARATION}<e:propertyset xmlns:e="urn:schemas-upnp-org:event-1-0">'
        f"{properties}</e:propertyset>"
    )
    async with aiohttp.request(
        "NOTIFY",
        URL(subscription.callback, encoded=True),
        data=body.encode(),
        headers={
            "Content-Type": CONTENT_TYPE,
            "NT": "upnp:event",
            "NTS": "upnp:propchange",
            "SID": subscription.sid,
            "SEQ": str(sequence),
        },
        allow_redirects=False,
        timeout=aiohttp.ClientTimeout(total=DELIVERY_TIMEOUT_S),
    ) as response:
        response.raise_for_status()
