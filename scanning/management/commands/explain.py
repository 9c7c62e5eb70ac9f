"""`ister explain`."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

import msgspec

from ister.catalog.kinds import LibraryType
from ister.catalog.libraries import SCANNED_TYPES
from ister.command import IsterCommand, shown
from ister.storage.names import from_disk, legible
from scanning import naming


class Command(IsterCommand):
    help = "Says what paths inside a library mean, or why they are skipped. Touches no disk."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", metavar="PATH", help="- reads paths from stdin")
        parser.add_argument("--type", required=True, type=str.lower, choices=SCANNED_TYPES)
        parser.add_argument("--json", action="store_true", help="one JSON object a line")

    def handle(self, *, paths: list[str], **options: Any) -> None:
        library_type = LibraryType(options["type"])
        for typed in _paths(paths):
            path = from_disk(typed).removeprefix("./")
            meaning = naming.as_json(naming.interpret(library_type, path))
            if options["json"]:
                self.stdout.write(msgspec.json.encode(meaning).decode())
            else:
                kind = meaning.pop("type")
                facts = ", ".join(f"{key}: {value}" for key, value in meaning.items())
                self.stdout.write(
                    shown(f"{legible(path)} -> {kind}" + (f" ({facts})" if facts else ""))
                )


def _paths(arguments: list[str]) -> Iterator[str]:
    for argument in arguments:
        if argument != "-":
            yield argument
            continue
        for line in sys.stdin.buffer:
            yield line.decode("utf-8-sig", "surrogateescape").rstrip("\r\n")
