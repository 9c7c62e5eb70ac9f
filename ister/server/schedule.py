"""The schedule process: periodic stages, the sweep, and the folder watch."""

import logging
import signal
import time
from collections.abc import Callable

from django.db import Error, close_old_connections
from django.utils import timezone

from ister.catalog.models import Node
from ister.catalog.nodes import this_node
from ister.jobs import nudges, sweep
from ister.jobs.run import stopping
from scanning.watch import Watcher

logger = logging.getLogger(__name__)
TICK_S = 2


def run_schedule() -> None:
    nudges.enable()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    Node.objects.filter(pk=this_node().pk).update(started_at=timezone.now())
    intervals_s: dict[Callable[[], None], float] = {
        _beat: 10,
        Watcher().tend: 2 * TICK_S,
        sweep.request_periodic: 60,
        sweep.nudge_forgotten: TICK_S,
    }
    next_at = dict.fromkeys(intervals_s, 0.0)
    while not stopping.is_set():
        for duty, interval_s in intervals_s.items():
            if time.monotonic() >= next_at[duty]:
                try:
                    duty()
                except Error as error:
                    logger.warning("The database failed: %s", error)
                    close_old_connections()
                    break
                next_at[duty] = time.monotonic() + interval_s - TICK_S / 2
        stopping.wait(TICK_S)


def _beat() -> None:
    Node.objects.filter(pk=this_node().pk).update(seen_at=timezone.now())
