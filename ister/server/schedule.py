"""The schedule: heartbeats, periodic stages, the sweep, and the folder watch."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.db import Error, connection

from ister.catalog.nodes import own_url
from ister.cluster import heartbeat
from ister.cluster.doctor import refuse_misfit
from ister.jobs import nudges, sweep
from ister.jobs.run import stopping
from scanning.watch import Watcher

logger = logging.getLogger(__name__)
TICK_S = 2
REPORT_ALONE_S = 16  # No other node waits for it.


def run_schedule() -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    _announce_start()
    _run_duties()


@contextmanager
def schedule_alongside() -> Iterator[None]:
    """Run it on a thread. If it fails, the process stops, to be started again."""

    def run() -> None:
        try:
            _run_duties()
        finally:
            if not stopping.is_set():
                os.kill(os.getpid(), signal.SIGTERM)

    _announce_start()
    threading.Thread(target=run, name="schedule").start()
    try:
        yield
    finally:
        stopping.set()


def _announce_start() -> None:
    nudges.enable()
    refuse_misfit(own_url())
    heartbeat.announce_start()


def _run_duties() -> None:
    # On its own thread, as a dead disk or node would hold up the heartbeat and the sweep.
    is_alone = connection.vendor == "sqlite"
    reports = {heartbeat.publish_report: REPORT_ALONE_S if is_alone else heartbeat.BEAT_S}
    reporter = threading.Timer(TICK_S, _repeat, [reports])  # By then the web port is open.
    reporter.daemon = True
    reporter.start()
    try:
        _repeat(
            {
                heartbeat.beat: heartbeat.BEAT_S,
                Watcher().tend: 2 * TICK_S,
                sweep.request_periodic: 60,
                sweep.nudge_forgotten: TICK_S,
            }
        )
    finally:
        with suppress(Error):
            heartbeat.announce_stop()


def _repeat(intervals_s: dict[Callable[[], None], int]) -> None:
    next_at = dict.fromkeys(intervals_s, 0.0)
    while not stopping.is_set():
        for duty, interval_s in intervals_s.items():
            if time.monotonic() >= next_at[duty]:
                try:
                    duty()
                except Error as error:
                    logger.warning("The database failed: %s", error)
                    connection.close()
                    break
                except OSError as error:
                    logger.warning("The data folder failed: %s", error)
                next_at[duty] = time.monotonic() + interval_s - TICK_S / 2
        stopping.wait(TICK_S)
