"""The DLNA server's life: open while a library is shared, and in step with every change."""

import asyncio
import logging
from ipaddress import ip_address
from typing import TYPE_CHECKING

from django.db import DatabaseError

from dlna import state
from dlna.content.libraries import shared_libraries
from dlna.threads import READS
from dlna.upnp.guards import Address
from ister.errors import IsterError

if TYPE_CHECKING:
    from dlna.session import Situation

POLL_INTERVAL_S = 0.5
CALM_AFTER_POLLS = 20  # Without a change. It then looks half as often.

logger = logging.getLogger(__name__)


async def run(host: str, port: int) -> None:
    """Serve until cancelled. Whatever goes wrong is logged once and tried again."""
    found = await asyncio.get_running_loop().getaddrinfo(host or "0.0.0.0", port)
    address = ip_address(found[0][4][0])
    problems = _Problems()
    try:
        while True:
            try:
                if situation := await READS.run(_look_around, address):
                    await _share(address, port, situation, problems)
                state.note_idle()
            except Exception as error:
                problems.report(error)
                if not isinstance(error, DatabaseError):
                    state.note_outcome(str(error))
            await asyncio.sleep(POLL_INTERVAL_S)
    finally:
        state.note_outcome()


class _Problems:
    last: str | None = None

    def report(self, error: Exception) -> None:
        if str(error) != self.last:
            is_expected = isinstance(error, IsterError | DatabaseError)
            logger.error("DLNA: %s", error, exc_info=None if is_expected else error)
        self.last = str(error)


async def _share(host: Address, port: int, first: "Situation", problems: _Problems) -> None:
    """Serve until nothing is shared, or the settings are invalid: they may limit who gets in."""
    from dlna.session import SharingSession

    async with SharingSession() as session:
        await session.open(host, port, first)
        state.note_outcome()
        last, calm_polls = first, 0
        while True:
            await asyncio.sleep(POLL_INTERVAL_S * (2 if calm_polls > CALM_AFTER_POLLS else 1))
            try:
                situation = await READS.run(_look_around, host)
            except DatabaseError as error:
                problems.report(error)  # Films that are playing need no database.
                continue
            if situation is None:
                return
            last, calm_polls = situation, calm_polls + 1 if situation == last else 0
            await session.follow(situation)
            problems.last = None


def _look_around(host: Address) -> "Situation | None":
    if not (libraries := shared_libraries()):
        return None
    from dlna.session import look_around  # A server that shares nothing never loads the rest.

    return look_around(host, libraries)
