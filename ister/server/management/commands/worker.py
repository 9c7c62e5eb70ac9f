"""`ister worker`."""

from typing import Any

from ister.command import IsterCommand
from ister.server.supervisor import stop_with_supervisor


class Command(IsterCommand):
    help = "Runs only the Celery worker. `serve` starts this for you."

    def handle(self, **options: Any) -> None:
        from ister.jobs.worker import run_worker

        stop_with_supervisor()
        run_worker()
