"""`ister schedule`."""

from typing import Any

from ister.command import IsterCommand


class Command(IsterCommand):
    help = "Runs only the schedule and the folder watch. `serve` has them in its worker."

    def handle(self, **options: Any) -> None:
        from ister.server.schedule import run_schedule

        run_schedule()
