"""GraphQL over a websocket, in the graphql-transport-ws protocol.

An open subscription is a task on the event loop. It borrows a thread for each event.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from enum import IntEnum
from functools import partial
from typing import Any, TypeVar

import msgspec
from aiohttp import WSMsgType, web
from django.db import close_old_connections
from django.http import HttpRequest
from graphql import OperationType

from ister.accounts.authentication import user_of_authorization
from ister.api.engine.context import Context
from ister.api.engine.execution import (
    GraphQLRequest,
    Operation,
    QueryRefusedError,
    execute,
    prepare,
    subscribe,
)
from ister.api.engine.feeds import Messages, State
from ister.api.engine.limits import MAX_BODY_BYTES
from ister.db.work_limit import Work
from ister.errors import IsterError
from ister.playback.event_bus import EventBus, MessagesLostError

logger = logging.getLogger(__name__)
PROTOCOL = "graphql-transport-ws"
INIT_TIMEOUT_S = 30
KEEP_ALIVE_S = 25
SEND_STALL_S = 30
CLOSE_WAIT_S = 0.5
STATE_REST_S = 0.5
MAX_OPERATIONS = 100
REST_PER_WORK = 3
MAX_REST_S = 0.05
Result = TypeVar("Result")


class _RestingThread(ThreadPoolExecutor):
    """One thread that sleeps after each task, so that requests get the GIL in between."""

    def __init__(self, name: str) -> None:
        super().__init__(1, name)
        self._rested_at = 0.0

    def submit(self, task: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        return super().submit(self._run, partial(task, *args, **kwargs))

    def _run(self, task: Callable[[], Result]) -> Result:
        time.sleep(max(self._rested_at - time.monotonic(), 0))
        began_s = time.thread_time()
        try:
            return task()
        finally:
            rest_s = REST_PER_WORK * (time.thread_time() - began_s)
            self._rested_at = time.monotonic() + min(rest_s, MAX_REST_S)


class Close(IntEnum):
    SERVER_STOPPING = 1001
    INTERNAL_ERROR = 1011
    EVENTS_LOST = 1013
    INVALID_MESSAGE = 4400
    UNAUTHORIZED = 4401
    SUBPROTOCOL_NOT_ACCEPTABLE = 4406
    INITIALISATION_TIMEOUT = 4408
    SUBSCRIBER_ALREADY_EXISTS = 4409
    TOO_MANY_INITIALISATION_REQUESTS = 4429


class _ClosingError(Exception):
    def __init__(self, code: Close) -> None:
        self.code = code


class _Message(msgspec.Struct, omit_defaults=True):
    type: str
    id: str | None = None
    payload: Any = None


class Websockets:
    """Serves all the websockets of one web process."""

    def __init__(self, threads: Executor) -> None:
        self.bus = EventBus()
        self.threads = threads
        # One change can make hundreds of subscriptions read again, and requests must not wait.
        self.state_thread = _RestingThread("state")
        self._open: dict[_Connection, asyncio.Future[None]] = {}  # Each is done once closed.

    async def serve(self, request: web.BaseRequest, seen_as: HttpRequest) -> web.StreamResponse:
        socket = web.WebSocketResponse(
            protocols=[PROTOCOL],
            max_msg_size=MAX_BODY_BYTES + 1,
            compress=False,
            timeout=CLOSE_WAIT_S,
        )
        await socket.prepare(request)
        connection = _Connection(self, socket, seen_as)
        self._open[connection] = asyncio.get_running_loop().create_future()
        try:
            await connection.run()
        except TimeoutError:
            if request.transport is not None:
                request.transport.abort()
        finally:
            self._open.pop(connection).set_result(None)
        return socket

    async def close(self) -> None:
        for connection in self._open:
            connection.end(Close.SERVER_STOPPING)
        if self._open:
            await asyncio.wait(self._open.values(), timeout=2 * CLOSE_WAIT_S)
        await self.bus.close()
        self.state_thread.shutdown(cancel_futures=True)


class _Connection:
    def __init__(
        self, shared: Websockets, socket: web.WebSocketResponse, request: HttpRequest
    ) -> None:
        self._shared = shared
        self._socket = socket
        self._request = request
        self._authorization = ""
        self._is_accepted = False
        self._operations: dict[str, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._ended: asyncio.Future[Close | None] = asyncio.get_running_loop().create_future()

    async def run(self) -> None:
        """Serve until the end. Raise TimeoutError if the closing frame cannot be sent."""
        self._spawn(self._converse())
        try:
            code = await self._ended
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            # The tasks' tracebacks refer to this object. Break the cycle, to free it now.
            self._operations.clear()
        if code is not None:
            reason = code.name.replace("_", " ").capitalize()
            async with asyncio.timeout(SEND_STALL_S):
                await self._socket.close(code=code, message=reason.encode())

    def end(self, code: Close | None) -> None:
        if not self._ended.done():
            self._ended.set_result(code)

    def _spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.remove(task)
        match None if task.cancelled() else task.exception():
            case _ClosingError(code=code):
                self.end(code)
            case MessagesLostError() | TimeoutError():
                self.end(Close.EVENTS_LOST)
            case ConnectionError():
                self.end(None)
            case Exception() as error:
                logger.error("A websocket failed", exc_info=error)
                self.end(Close.INTERNAL_ERROR)

    async def _converse(self) -> None:
        if self._socket.ws_protocol != PROTOCOL:
            raise _ClosingError(Close.SUBPROTOCOL_NOT_ACCEPTABLE)
        try:
            async with asyncio.timeout(INIT_TIMEOUT_S):
                first = await self._receive()
        except TimeoutError:
            raise _ClosingError(Close.INITIALISATION_TIMEOUT) from None
        if first.type == "connection_init" and isinstance(first.payload, dict):
            named = {name.lower(): value for name, value in first.payload.items()}
            self._authorization = str(named.get("authorization", ""))
        await self._as_user(lambda context: None)
        self._is_accepted = True
        await self._shared.bus.start()
        await self._send("connection_ack")
        self._spawn(self._keep_alive())
        while True:
            await self._obey(await self._receive())

    async def _receive(self) -> _Message:
        """Return the next message that is no ping or pong."""
        while True:
            frame = await self._socket.receive()
            if frame.type not in (WSMsgType.TEXT, WSMsgType.BINARY):
                raise ConnectionResetError
            try:
                message = msgspec.json.decode(frame.data, type=_Message)
            except (msgspec.DecodeError, UnicodeError, RecursionError):
                raise _ClosingError(Close.INVALID_MESSAGE) from None
            if message.type == "ping":
                await self._send("pong")
            elif message.type in ("connection_init", "subscribe", "complete"):
                return message
            elif message.type != "pong":
                raise _ClosingError(Close.INVALID_MESSAGE)

    async def _obey(self, message: _Message) -> None:
        if message.type == "connection_init":
            raise _ClosingError(Close.TOO_MANY_INITIALISATION_REQUESTS)
        if not (name := message.id):
            raise _ClosingError(Close.INVALID_MESSAGE)
        if message.type == "complete":
            if task := self._operations.pop(name, None):
                task.cancel()
            return
        if name in self._operations:
            raise _ClosingError(Close.SUBSCRIBER_ALREADY_EXISTS)
        try:
            request = msgspec.convert(message.payload, GraphQLRequest)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise _ClosingError(Close.INVALID_MESSAGE) from None
        # Waiting here keeps a client's messages in order: once a later ping has its pong, the
        # subscription is listening.
        started = asyncio.Event()
        self._operations[name] = task = self._spawn(self._operate(name, request, started.set))
        task.add_done_callback(lambda _: started.set())
        await started.wait()

    async def _keep_alive(self) -> None:
        while True:
            await asyncio.sleep(KEEP_ALIVE_S)
            await self._as_user(lambda context: None)
            await self._send("ping")

    async def _operate(
        self, name: str, request: GraphQLRequest, started: Callable[[], None]
    ) -> None:
        try:
            if len(self._operations) > MAX_OPERATIONS:
                raise IsterError(f"A websocket carries at most {MAX_OPERATIONS} operations.")
            operation, feed = await self._as_user(partial(_open, request))
            if feed is None:
                to_write = operation.type is OperationType.MUTATION
                reply = await self._as_user(partial(_answer, operation), to_write=to_write)
                await self._send("next", name, reply)
            elif isinstance(feed, State):
                await self._follow_state(name, operation, feed, started)
            else:
                await self._follow_messages(name, operation, feed, started)
            last = _Message("complete", name)
        except QueryRefusedError as refusal:
            last = _Message("error", name, refusal.reply["errors"])
        except IsterError as error:
            last = _Message("error", name, QueryRefusedError(error).reply["errors"])
        del self._operations[name]
        await self._send(last.type, name, last.payload)

    async def _follow_messages(
        self, name: str, operation: Operation, feed: Messages, started: Callable[[], None]
    ) -> None:
        def shape(payload: Any, context: Context) -> list[msgspec.Raw]:
            return [_answer(operation, context, event) for event in feed.read(context, payload)]

        async with self._shared.bus.inbox(feed.topic) as inbox:
            started()
            while True:
                for reply in await self._as_user(partial(shape, await inbox.get())):
                    await self._send("next", name, reply)

    async def _follow_state(
        self, name: str, operation: Operation, feed: State, started: Callable[[], None]
    ) -> None:
        def shape(context: Context) -> list[msgspec.Raw]:
            return [_answer(operation, context, event) for event in feed.read(context)]

        async with self._shared.bus.inbox(feed.topic, only_latest=True) as inbox:
            started()
            previous: list[msgspec.Raw] = []
            while True:
                replies = await self._as_user(shape, self._shared.state_thread)
                for reply in replies:
                    if reply not in previous:
                        await self._send("next", name, reply)
                previous = replies
                await asyncio.sleep(STATE_REST_S)
                with suppress(TimeoutError):
                    async with asyncio.timeout(feed.every_s):
                        await inbox.get()

    async def _as_user(
        self,
        work: Callable[[Context], Result],
        threads: Executor | None = None,
        *,
        to_write: bool = False,
    ) -> Result:
        """Do blocking work for the caller, who must still be signed in."""

        def run() -> Result:
            close_old_connections()
            user = user_of_authorization(
                self._authorization, accepted_before=self._is_accepted, to_write=to_write
            )
            if user is None:
                raise _ClosingError(Close.UNAUTHORIZED)
            return work(Context(user, self._request))

        return await Work().run(
            threads or self._shared.threads, run, lambda: not self._socket.closed
        )

    async def _send(self, type_: str, name: str | None = None, payload: object = None) -> None:
        text = msgspec.json.encode(_Message(type_, name, payload))
        async with asyncio.timeout(SEND_STALL_S):
            await self._socket.send_frame(text, WSMsgType.TEXT)


def _open(request: GraphQLRequest, context: Context) -> tuple[Operation, Messages | State | None]:
    operation = prepare(context, request)
    is_subscription = operation.type is OperationType.SUBSCRIPTION
    return operation, subscribe(context, operation) if is_subscription else None


def _answer(operation: Operation, context: Context, event: object = None) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(execute(context, operation, event)))
