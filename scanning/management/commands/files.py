"""`ister files`."""

from argparse import ArgumentParser
from typing import Any

import msgspec

from ister.catalog.kinds import FileState
from ister.catalog.libraries import library_named
from ister.catalog.models import Directory, File
from ister.command import IsterCommand, shown
from ister.db.bulk import chunked
from scanning.file_rows import describe_files
from scanning.report import unavailable_folders

_LINES_PER_WRITE = 200


class Command(IsterCommand):
    help = "Lists every file that a scan saw, with the reason if it was skipped or failed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--library", metavar="NAME")
        parser.add_argument("--state", type=str.lower, choices=[state.value for state in FileState])
        parser.add_argument("--json", action="store_true", help="one JSON object a line")

    def handle(self, *, library: str | None, state: str | None, **options: Any) -> None:
        directories = Directory.objects.filter(library__isnull=False)
        if library:
            directories = directories.filter(library=library_named(library))
        files = File.objects.filter(directory__in=directories)
        for place, error in unavailable_folders(directories):
            self.stderr.write(shown(f"Unavailable: {place}: {error}"))
        if state:
            files = files.filter(state=state)
        if options["json"]:
            for rows in chunked(describe_files(files), _LINES_PER_WRITE):
                self.stdout.write(msgspec.json.Encoder().encode_lines(rows).decode())
            return
        columns = ("state", "directory__library__name", "path", "reason")
        for line in files.order_by("directory_id", "path").values_list(*columns).iterator():
            self.stdout.write("\t".join(map(shown, line)).rstrip("\t"))
