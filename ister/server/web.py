"""The web process: both HTTP ports on one event loop."""

import asyncio
import logging
import signal
from contextlib import suppress
from importlib import import_module

from django.urls import get_resolver

from ister.errors import IsterError
from ister.jobs import nudges
from ister.playback.hls.service import encoders
from ister.server.front import Front, listen
from ister.server.ports import browser_url

logger = logging.getLogger(__name__)


def run_web(host: str, port: int, dlna_port: int) -> None:
    nudges.enable()
    get_resolver().url_patterns  # noqa: B018 - imports the views now, not on the first request
    encoders()  # Loads FFmpeg now, not for the first viewer.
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
    await stop.wait()
    dlna.cancel()
    with suppress(asyncio.CancelledError):
        await dlna
    await runner.cleanup()


async def _serve_dlna(host: str, port: int) -> None:
    try:
        await import_module("dlna.server").run(host, port)
    except Exception:
        logger.exception("DLNA has stopped")
