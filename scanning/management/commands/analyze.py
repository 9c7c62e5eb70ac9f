"""`ister analyze`."""

import time
from argparse import ArgumentParser
from typing import Any

from ister.catalog.libraries import library_named
from ister.command import IsterCommand
from ister.errors import IsterError
from scanning.analysis import control


class Command(IsterCommand):
    help = "Runs one heavy stage to its end, or switches it off or on for a library."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("stage", metavar="STAGE", help=", ".join(control.HEAVY_STAGES))
        parser.add_argument("--library", metavar="NAME", help="only this library")
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--force", action="store_true", help="also redo what is done")
        action.add_argument("--off", action="store_true", help="never run it for the library")
        action.add_argument("--on", action="store_true", help="undo --off")

    def handle(self, stage: str, **options: Any) -> None:
        library = None if options["library"] is None else library_named(options["library"])
        if options["off"] or options["on"]:
            if library is None:
                raise IsterError("A stage is switched for one library. Name it with --library.")
            control.switch(library, stage, on=options["on"])
            self.stdout.write(f"{stage} is {'on' if options['on'] else 'off'} for {library}.")
            return
        started = time.monotonic()
        report = control.analyze(stage, library, force=options["force"])
        for name in report.switched_off:
            self.stdout.write(f"{stage} is off for {name}. Switch it on with --library and --on.")
        self.stdout.write(
            f"{stage}: {report.analysed} analysed in {time.monotonic() - started:.1f} s, "
            f"{report.total - report.analysed - report.left} done before, {report.left} left."
        )
        if report.problems:
            raise IsterError(
                f"{'; '.join(report.problems).rstrip('.')}. Fix that and run this again."
            )
        if report.left:
            self.stdout.write("Those left may have been moved or deleted. Run `ister scan`.")
