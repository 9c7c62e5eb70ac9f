"""`ister worker`."""

from argparse import ArgumentParser
from contextlib import nullcontext
from typing import Any

from ister.command import IsterCommand
from ister.server.supervisor import stop_with_supervisor


class Command(IsterCommand):
    help = "Runs only the Celery worker. `serve` starts this for you."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--schedule", action="store_true", help="also run the schedule and the folder watch"
        )

    def handle(self, *, schedule: bool, **options: Any) -> None:
        from ister.idling import release_when_quiet
        from ister.jobs.worker import run_worker
        from ister.server.schedule import schedule_alongside

        stop_with_supervisor()
        release_when_quiet()
        with schedule_alongside() if schedule else nullcontext():
            run_worker()
