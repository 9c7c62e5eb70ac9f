"""The web process: both HTTP ports on one event loop."""

import asyncio
import logging
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module

from django.db import Error, close_old_connections, connection
from django.urls import get_resolver

from ister.api.activity import share_transcodes
from ister.console import first_run
from ister.errors import IsterError
from ister.idling import release_when_quiet
from ister.jobs import nudges
from ister.server.front import Front, listen
from ister.server.ports import browser_url
from ister.streaming.forking import end_server_when_idle
from ister.streaming.hls.encoders import Transcode
from ister.streaming.hls.machine import this_machine
from ister.streaming.hls.service import encoders, running_transcodes

logger = logging.getLogger(__name__)
SHARE_EVERY_S = 2


def run_web(host: str, port: int, dlna_port: int) -> None:
    nudges.enable()
    get_resolver().url_patterns  # noqa: B018 - imports the views now, not on the first request
    encoders()
    end_server_when_idle()
    threading.Thread(target=this_machine, name="trials", daemon=True).start()
    first_run.announce(browser_url(host, port))
    connection.close()
    release_when_quiet()
    asyncio.run(_serve(host, port, dlna_port))


async def _serve(host: str, port: int, dlna_port: int) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    try:
        runner = await listen(Front(), host, port)
    except OSError as error:
        raise IsterError(f"Cannot listen on {host}:{port}: {error.strerror}.") from error
    logger.info("Ister is at %s", browser_url(host, port))
    dlna = asyncio.create_task(_serve_dlna(host, dlna_port))
    sharing = asyncio.create_task(_share_transcodes())
    await stop.wait()
    sharing.cancel()
    dlna.cancel()
    with suppress(asyncio.CancelledError):
        await dlna
    await runner.cleanup()


async def _share_transcodes() -> None:
    """Only this process knows its encoders, and only PostgreSQL can have other nodes."""

    def share(running: list[Transcode]) -> None:
        close_old_connections()
        share_transcodes(running)

    told = None
    with ThreadPoolExecutor(1, "share") as thread:
        while connection.vendor == "postgresql":
            if (running := running_transcodes()) != told:
                with suppress(Error):
                    await asyncio.get_running_loop().run_in_executor(thread, share, running)
                    told = running
            await asyncio.sleep(SHARE_EVERY_S)


async def _serve_dlna(host: str, port: int) -> None:
    try:
        await import_module("dlna.server").run(host, port)
    except Exception:
        logger.exception("DLNA has stopped")
