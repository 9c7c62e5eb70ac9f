"""`ister library`."""

import json
from argparse import ArgumentParser
from dataclasses import replace
from typing import Any

from ister.catalog import libraries, removal
from ister.catalog.locations import parse_location
from ister.catalog.models import Library
from ister.command import IsterCommand, shown
from ister.errors import NotFoundError
from scanning.add_location import Adopted, infer_type


class Command(IsterCommand):
    help = "Adds, lists, shares, renames and removes libraries. Never touches media."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="add a library, or a directory to one; does not scan")
        add.add_argument("name")
        add.add_argument("location")
        add.add_argument("--type", type=str.lower, choices=libraries.SCANNED_TYPES)
        add.add_argument("--dlna", action="store_true", help="share it with TVs, without a login")
        add.add_argument(
            "--follow-symlinks", action="store_true", help="also those that leave the libraries"
        )
        add.add_argument("--connection", help="the S3 connection in ister.toml to use")
        listing = actions.add_parser("list", help="list the libraries and their directories")
        listing.add_argument("--json", action="store_true", help="one JSON object a line")
        share = actions.add_parser("share", help="share a library with TVs over DLNA")
        share.add_argument("name")
        share.add_argument("--off", action="store_true", help="stop sharing it")
        rename = actions.add_parser("rename", help="give a library another name")
        rename.add_argument("name")
        rename.add_argument("new_name")
        remove = actions.add_parser("remove", help="remove a library, or one directory of it")
        remove.add_argument("name")
        remove.add_argument("location", nargs="?")

    def handle(self, *, action: str, **options: Any) -> None:
        getattr(self, f"_{action}")(**options)

    def _add(self, *, name: str, location: str, **options: Any) -> None:
        place = replace(parse_location(location), connection=options["connection"])
        known = Library.objects.filter(name=name).first()
        directory = libraries.add_directory(
            name,
            place,
            options["type"] or (known.type if known else infer_type(place)),
            dlna=options["dlna"] or None,
            follow_symlinks=options["follow_symlinks"] or None,
            connection=options["connection"],
        )
        self.stdout.write(Adopted(directory, is_new=True).announcement)

    def _list(self, **options: Any) -> None:
        for library in Library.objects.order_by("name").prefetch_related("directories"):
            places = {d.shown_location: d.error for d in library.directories.all()}
            if options["json"]:
                about = {"id": str(library.pk), "name": library.name, "type": library.type}
                self.stdout.write(
                    json.dumps(about | {"dlna": library.dlna, "directories": [*places]})
                )
                continue
            self.stdout.write(f"{library} ({library.type}{', DLNA' if library.dlna else ''})")
            for place, error in places.items():
                self.stdout.write(
                    shown(f"  {place}" + (f" (unavailable: {error})" if error else ""))
                )

    def _share(self, *, name: str, off: bool, **options: Any) -> None:
        libraries.share_over_dlna(libraries.library_named(name), not off)
        self.stdout.write(f"{name} is {'no longer ' if off else ''}shared with TVs.")

    def _rename(self, *, name: str, new_name: str, **options: Any) -> None:
        libraries.rename(library := libraries.library_named(name), new_name)
        self.stdout.write(f"{name} is now called {library}.")

    def _remove(self, *, name: str, location: str | None, **options: Any) -> None:
        library = libraries.library_named(name)
        if location is None:
            kept = removal.remove_library(library)
            self.stdout.write(f"Removed the library {name}. No media was touched.")
            if kept:
                self.stdout.write(
                    f"The history of {kept:,} items is kept, should you add it again."
                )
            return
        directory = libraries.directory_at(parse_location(location, must_exist=False))
        if directory is None or directory.library != library:
            raise NotFoundError(f"{library} has no such directory. See `ister library list`.")
        removal.remove_directory(directory)
        self.stdout.write(f"Removed {directory.shown_location} from {name}. No media was touched.")
