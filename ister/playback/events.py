"""Messages from any process on any node to the open subscriptions. None is ever replayed.

PostgreSQL carries them as notifications. With SQLite there is one web process, which hands its
own over in memory and reads those of the other processes from a named pipe.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
from django.db import connection, transaction

from ister.datafolder import locked, subfolder
from ister.errors import IsterError

CHANNEL = "ister_events"
MAX_MESSAGE_BYTES = 7999  # PostgreSQL's limit for a notification.

receivers_in_process: set[Callable[[bytes], object]] = set()


def publish(topic: str, payload: object = None) -> None:
    """Send a small JSON value to those who listen now, once the transaction has committed."""
    message = msgspec.json.encode((topic, payload))
    if len(message) > MAX_MESSAGE_BYTES:
        raise IsterError(f"The message passes the limit of {MAX_MESSAGE_BYTES} bytes.")
    transaction.on_commit(lambda: _send(message), robust=True)


def pipe_path() -> Path:
    """Return the pipe's path. The pipe exists only while the web process listens."""
    return subfolder("locks") / "events.pipe"


def _send(message: bytes) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_notify(%s, %s)", [CHANNEL, message.decode()])
    elif receivers := list(receivers_in_process):
        for receive in receivers:
            receive(message)
    else:
        with suppress(OSError):  # Nobody listens.
            pipe = os.open(pipe_path(), os.O_WRONLY | os.O_NONBLOCK)
            with os.fdopen(pipe, "wb", buffering=0) as writer, locked("events"):
                # The first line end closes a message that a full pipe has cut short.
                writer.write(b"\n" + message + b"\n")
