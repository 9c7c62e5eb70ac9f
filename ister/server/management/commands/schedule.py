"""`ister schedule`."""

from typing import Any

from ister.command import IsterCommand
from ister.server.supervisor import stop_with_supervisor


class Command(IsterCommand):
    help = "Runs only the schedule and the folder watch. `serve` starts this for you."

    def handle(self, **options: Any) -> None:
        from ister.server.schedule import run_schedule

        stop_with_supervisor()
        run_schedule()
