"""`ister scan`."""

import json
import time
from argparse import ArgumentParser
from typing import Any

from ister.catalog.kinds import FileState
from ister.catalog.libraries import SCANNED_TYPES, library_named
from ister.catalog.models import Directory
from ister.command import IsterCommand
from ister.errors import IsterError
from ister.jobs.foreground import drive
from ister.jobs.stage import Lane, first_stage, stages
from ister.jobs.todo import pending_jobs
from ister.storage.base import StorageKind
from scanning import report
from scanning.add_location import Adopted, add_location
from scanning.scans import request_scan, scanned_directories


class Command(IsterCommand):
    help = "Scans the given locations, or every library, in the foreground on all cores."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "locations", nargs="*", metavar="LOCATION", help="a folder, file or URL"
        )
        parser.add_argument(
            "--type", type=str.lower, choices=SCANNED_TYPES, help="default: inferred"
        )
        parser.add_argument("--library", metavar="NAME", help="the library to scan, or to add to")
        parser.add_argument("--quick", action="store_true", help="stop before the heavy stages")
        parser.add_argument("--json", action="store_true", help="print the summary as JSON")
        parser.add_argument(
            "--confirm-gone",
            action="store_true",
            help="mark files as missing even where it looks as if their disk is offline",
        )

    def handle(self, *, locations: list[str], quick: bool, **options: Any) -> None:
        started = time.monotonic()
        targets = _targets(locations, options["type"], options["library"])
        for target in targets:
            if target.announcement:
                (self.stderr if options["json"] else self.stdout).write(target.announcement)
            request_scan(target.directory, [target.path], confirmed_gone=options["confirm_gone"])
        directories = {target.directory.pk: target.directory for target in targets}
        chosen = [
            stage.name
            for stage in stages().values()
            if stage.lane is Lane.SCAN or not (quick or stage.lane is Lane.UPKEEP)
            if stage.lane <= Lane.ANALYSIS or first_stage(stage).name == "walk"
        ]
        unfinished = drive(chosen, directories)
        # A move also changes the directory at its other end.
        moved = pending_jobs().filter(stage__in=("read", "register"), attempts=0)
        walking = pending_jobs().filter(stage="walk").values("directory")
        others = set(moved.exclude(directory__in=walking).values_list("directory", flat=True))
        if others - directories.keys():
            scan_stages = [name for name in chosen if stages()[name].lane is Lane.SCAN]
            drive(scan_stages, others | directories.keys())
        summary = report.summary_of(list(directories.values()), time.monotonic() - started)
        summary["problems"] += [
            {"location": f"{job.stage} of {job.directory or 'all libraries'}", "error": job.error}
            for job in unfinished
            if job.error
        ]
        if options["json"]:
            self.stdout.write(json.dumps(summary))
        for job in unfinished:
            if job.attempts and stages()[job.stage].lane is Lane.SCAN:
                raise IsterError(f"The scan did not finish: {job.error}. Run it again to go on.")
        if not options["json"]:
            self._print(summary)
            if summary["problems"] and _reached_nothing(list(directories.values())):
                raise IsterError("No source could be read. Check its server and its address.")

    def _print(self, summary: dict[str, Any]) -> None:
        for library in summary["libraries"]:
            counts = ", ".join(
                f"{library[state]:,} {state}" for state in FileState if library[state]
            )
            self.stdout.write(f"{library['name']} ({library['type']}): {counts or 'no files'}")
        if hidden := summary["hidden"]:
            self.stdout.write(f"Ignore files hid {hidden:,} of the skipped files.")
        for problem in summary["problems"]:
            self.stderr.write(f"Unavailable: {problem['location']}: {problem['error']}")
        for playlist in summary["partly_used"]:
            self.stderr.write(f"{playlist['location']}: {playlist['note']}")
        files = "1 file" if summary["files"] == 1 else f"{summary['files']:,} files"
        self.stdout.write(f"Scanned {files} in {summary['seconds']:.1f} s.")
        for state in (FileState.SKIPPED, FileState.FAILED):
            if summary[state]:
                self.stdout.write(f"To see why: ister files --state {state}")


def _targets(locations: list[str], library_type: str | None, name: str | None) -> list[Adopted]:
    if locations:
        return [found for typed in locations for found in add_location(typed, library_type, name)]
    directories = scanned_directories()
    if name:
        directories = directories.filter(library=library_named(name))
    if library_type:
        directories = directories.filter(library__type=library_type)
    if not directories:
        raise IsterError("There is nothing to scan on this node. Name a folder: ister scan ~/Media")
    return [Adopted(directory) for directory in directories]


def _reached_nothing(directories: list[Directory]) -> bool:
    """Say whether all are remote and failed. An unplugged disk is no fault."""
    failed = Directory.objects.exclude(error="").values_list("pk", flat=True)
    return all(
        one.kind != StorageKind.LOCAL
        and (one.pk in failed or (one.single_file and report.unavailable_folders([one])))
        for one in directories
    )
