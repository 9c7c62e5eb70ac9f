"""`ister refresh`."""

from argparse import ArgumentParser
from typing import Any

from django.db.models import Q

from ister import config
from ister.catalog.kinds import LibraryType
from ister.catalog.libraries import library_named
from ister.catalog.models import Library
from ister.command import IsterCommand, shown
from ister.errors import IsterError
from ister.jobs.foreground import drive
from ister.jobs.stage import Lane, stages
from metadata.config import MetadataConfig, is_offline
from metadata.editing import unmatched
from metadata.models import Match
from metadata.providers.tmdb import HOW_TO_GET_A_TOKEN
from metadata.refresh import directories_of, refresh_library
from metadata.scopes import BACKFILL
from metadata.web import OFFLINE
from scanning.analysis.control import HEAVY_STAGES

LISTED_UNMATCHED = 20


class Command(IsterCommand):
    help = "Fetches the metadata and artwork that is missing or old."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--library", metavar="NAME", help="default: every library")
        parser.add_argument(
            "--force", action="store_true", help="read, analyse and fetch everything anew"
        )
        parser.add_argument(
            "--unmatched", action="store_true", help="only list what has no match, and why"
        )

    def handle(self, *, force: bool, **options: Any) -> None:
        library = library_named(options["library"]) if options["library"] else None
        if options["unmatched"]:
            self._list(library, None)
            return
        job = refresh_library(library, force=force)
        directory_ids = [directory.pk for directory in directories_of(library)]
        scanning = [stage.name for stage in stages().values() if stage.lane is Lane.SCAN]
        unfinished = drive(scanning, directory_ids) if force else []
        unfinished += [left for left in drive([BACKFILL]) if left.pk == job.pk]
        unfinished += drive(HEAVY_STAGES, directory_ids) if force else []
        drive(["search", "blurhash", "cache_blurhash"], directory_ids)
        if is_offline():
            raise IsterError(OFFLINE)
        self._summarize(library)
        if causes := "; ".join(dict.fromkeys(job.error for job in unfinished if job.error)):
            raise IsterError(f"{causes}. Nothing was lost; run it again later.")

    def _summarize(self, library: Library | None) -> None:
        own = Q(item__library=library) if library else Q()
        matched = Match.objects.filter(own, external_id__isnull=False, item__visible=True)
        count = unmatched(library).count()
        self._list(library, LISTED_UNMATCHED)
        self.stdout.write(f"{matched.values('item').distinct().count():,} matched, {count:,} not.")
        if count > LISTED_UNMATCHED:
            self.stdout.write("To see them all: ister refresh --unmatched")
        libraries = [library] if library else Library.objects.all()
        has_video = any(one.type in (LibraryType.MOVIE, LibraryType.SHOW) for one in libraries)
        if has_video and not config.read(MetadataConfig).tmdb_token:
            self.stderr.write(f"Films and shows need a TMDB token. {HOW_TO_GET_A_TOKEN}")

    def _list(self, library: Library | None, limit: int | None) -> None:
        for match in unmatched(library)[:limit]:
            item = match.item
            self.stdout.write(
                shown(f"Unmatched {item.kind} {item.pk}, {item.title}: {match.reason}")
            )
