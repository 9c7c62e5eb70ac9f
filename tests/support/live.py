"""The HTTP front, running inside the test process."""

import asyncio
import threading
from contextlib import contextmanager

from django.db import connections
from django.db.backends.signals import connection_created

from ister.server.front import Front, listen
from tests.support.client import Client


async def _cancel_other_tasks():
    """aiohttp lingers on a refused request's body, in a task that outlives the server."""
    tasks = asyncio.all_tasks() - {asyncio.current_task()}
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


@contextmanager
def live_front():
    opened = []

    def note(connection, **_):
        if connection is not connections["default"] or threading.current_thread() is not main:
            opened.append(connection)

    main = threading.current_thread()
    connection_created.connect(note)
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    front = Front()
    runner = asyncio.run_coroutine_threadsafe(listen(front, "127.0.0.1", 0), loop).result()
    try:
        yield Client(runner.addresses[0][1])
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        asyncio.run_coroutine_threadsafe(_cancel_other_tasks(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        for pool in front.pools.values():
            pool.shutdown()
        loop.close()
        connection_created.disconnect(note)
        for connection in opened:
            if connection.connection is not None:
                connection.connection.close()
