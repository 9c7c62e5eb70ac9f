"""Shared libraries, and the DLNA server running inside a network namespace."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.db.backends.signals import connection_created

from dlna import server
from dlna.threads import READS, WRITES
from ister.catalog.libraries import share_over_dlna
from ister.catalog.models import Library
from ister.jobs import decoders
from ister.net import sender
from tests.dlna.soap import OverHttp
from tests.support import namespaces
from tests.support.catalog import scan
from tests.support.client import Client
from tests.support.installation import wait_until

PORT = 8200


def share(root, library_type, name="Shelf"):
    library = scan(root, library_type, name).library
    share_over_dlna(library, True)
    return library


def empty_library(name="Empty"):
    return Library.objects.create(name=name, type="folder", dlna=True)


def is_listening():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", PORT)) == 0


@pytest.fixture(scope="session")
def namespace():
    """One for all tests, because the server's pooled threads stay where they were started."""
    if reason := namespaces.unavailable_reason():
        pytest.skip(reason)
    with namespaces.Namespace() as made:
        yield made


class RunningServer:
    def __init__(self):
        self._thread = None

    def start(self):
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(server.run("127.0.0.1", PORT))
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def connect(self, user_agent="test"):
        if self._thread is None:
            self.start()
        wait_until(is_listening, 20)
        return OverHttp(Client(PORT), user_agent)

    def stop(self):
        if self._thread:
            self._loop.call_soon_threadsafe(self._task.cancel)
            self._thread.join()
            self._thread = None

    def _run(self):
        async def finish():
            with suppress(asyncio.CancelledError):
                await self._task
            # Closing a connection under a query that is still running would crash Python.
            both_idle = threading.Barrier(2)
            await asyncio.gather(READS.run(both_idle.wait), READS.run(both_idle.wait))
            await WRITES.run(int)

        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(finish())


@pytest.fixture
def dlna(namespace, transactional_db, monkeypatch):
    monkeypatch.setattr(server, "POLL_INTERVAL_S", 0.02)
    # A pooled thread or decoder can reach only the namespace in which it was started.
    monkeypatch.setattr(sender, "fetchers", ThreadPoolExecutor(4))
    decoders.stop_idle()
    opened = set()

    def note(connection, **_):
        if threading.current_thread().name.startswith("dlna-"):
            opened.add(connection)

    connection_created.connect(note)
    running = RunningServer()
    with namespace.entered():
        yield running
        running.stop()
    decoders.stop_idle()
    for connection in opened:
        connection.inc_thread_sharing()
        connection.close()
