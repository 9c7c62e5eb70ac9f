"""The web process's end of `ister.playback.events`: one listener for all its subscriptions."""

import asyncio
import logging
import os
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from typing import Any

import msgspec
from django.db import connection

from ister.logs import one_line
from ister.playback.events import CHANNEL, pipe_path, receivers_in_process

logger = logging.getLogger(__name__)
MAX_WAITING_MESSAGES = 256


class MessagesLostError(Exception):
    """The subscriber fell too far behind, or the database cannot be reached."""


class Inbox:
    """One subscriber's waiting messages. With `only_latest`, a new one replaces the others."""

    def __init__(self, *, only_latest: bool) -> None:
        self._messages: deque[Any] = deque(maxlen=1 if only_latest else None)
        self._stirred = asyncio.Event()
        self._is_broken = False

    def put(self, payload: Any) -> None:
        if len(self._messages) < MAX_WAITING_MESSAGES:
            self._messages.append(payload)
            self._stirred.set()
        else:
            self.break_off()

    def break_off(self) -> None:
        self._is_broken = True
        self._stirred.set()

    async def get(self) -> Any:
        while not (self._messages or self._is_broken):
            self._stirred.clear()
            await self._stirred.wait()
        if self._is_broken:
            raise MessagesLostError
        return self._messages.popleft()


class EventBus:
    """Hands messages to this process's subscribers. It starts to listen at the first one."""

    # Counted for each process. Until it grows, subscribers can share what one of them read.
    messages_heard = 0

    def __init__(self) -> None:
        self._inboxes: dict[str, set[Inbox]] = {}
        self._listener: asyncio.Task[None] | None = None
        self._is_ready = asyncio.Event()

    @asynccontextmanager
    async def inbox(self, topic: str, *, only_latest: bool = False) -> AsyncIterator[Inbox]:
        """Collect what is published from the moment that the block starts."""
        inbox = Inbox(only_latest=only_latest)
        self._inboxes.setdefault(topic, set()).add(inbox)
        try:
            await self.start()
            yield inbox
        finally:
            self._inboxes[topic].remove(inbox)
            if not self._inboxes[topic]:
                del self._inboxes[topic]

    async def start(self) -> None:
        if self._listener is None or self._listener.done():
            self._is_ready = asyncio.Event()
            self._listener = asyncio.create_task(self._listen())
        await self._is_ready.wait()

    async def close(self) -> None:
        if self._listener is not None:
            self._listener.cancel()
            await asyncio.wait([self._listener])

    async def _listen(self) -> None:
        is_shared = connection.vendor == "postgresql"
        listen = _listen_to_database if is_shared else _listen_locally
        try:
            await listen(self._deliver, self._is_ready.set)
        except Exception as error:
            logger.warning("Subscriptions end, as events cannot be read: %s", one_line(str(error)))
        finally:
            self._is_ready.set()
            for inbox in set().union(*self._inboxes.values()):
                inbox.break_off()

    def _deliver(self, message: bytes) -> None:
        try:
            topic, payload = msgspec.json.decode(message, type=tuple[str, Any])
        except msgspec.DecodeError:
            return
        EventBus.messages_heard += 1
        for inbox in self._inboxes.get(topic, ()):
            inbox.put(payload)


async def _listen_to_database(deliver: Callable[[bytes], None], ready: Callable[[], None]) -> None:
    from psycopg import AsyncConnection

    # Keep-alives notice a server that has gone silently, as this connection never writes.
    options: dict[str, Any] = {"keepalives_idle": 30, "keepalives_interval": 10}
    options |= connection.get_connection_params() | {"cursor_factory": None, "autocommit": True}
    async with await AsyncConnection.connect(**options) as listener:
        await listener.execute(f"LISTEN {CHANNEL}")
        ready()
        async for notification in listener.notifies():
            deliver(notification.payload.encode())


async def _listen_locally(deliver: Callable[[bytes], None], ready: Callable[[], None]) -> None:
    loop, lines, path = asyncio.get_running_loop(), asyncio.StreamReader(), pipe_path()

    def receive(message: bytes) -> None:
        loop.call_soon_threadsafe(deliver, message)

    with ExitStack() as stack:
        receivers_in_process.add(receive)
        stack.callback(receivers_in_process.discard, receive)
        try:
            path.unlink(missing_ok=True)
            os.mkfifo(path, 0o600)
            stack.callback(path.unlink, missing_ok=True)
            # Open for writing too, or the pipe would end when its first writer leaves.
            pipe = stack.enter_context(path.open("r+b", buffering=0))
            transport, _ = await loop.connect_read_pipe(
                partial(asyncio.StreamReaderProtocol, lines), pipe
            )
            stack.callback(transport.close)
        except OSError as error:
            logger.warning("Events of other processes will not reach players: %s", error.strerror)
        ready()
        async for line in lines:
            deliver(line)
