"""Asking for metadata again. A forced refresh marks things as due, and keeps them until then."""

from collections import defaultdict

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from ister.catalog.kinds import DirectoryPurpose, FileState, ItemKind
from ister.catalog.libraries import SCANNED_TYPES
from ister.catalog.models import (
    Directory,
    ExternalId,
    File,
    Image,
    Item,
    ItemFile,
    Library,
    Metadata,
)
from ister.catalog.models.files import STAGE_STAMPS
from ister.catalog.queries.people import items_and_makers
from ister.db import bulk
from ister.jobs import todo
from ister.jobs.models import Job
from ister.media.formats import Medium
from ister.storage.names import parent_of
from ister.streaming.cache import configured_cache
from metadata.models import Match, MatchState, WantedImage
from metadata.scopes import BACKFILL, EVERYTHING, ITEM_PREFIX, cascade, holders
from scanning.scans import request_scan


@transaction.atomic
def refresh_library(library: Library | None = None, *, force: bool = False) -> Job:
    """Ask for the metadata of one library, or of all."""
    own = items_and_makers([library.pk], "item__") if library else Q()
    directories = directories_of(library)
    Match.objects.filter(own, state=MatchState.FAILED).update(due_at=timezone.now())
    if force:
        _force(own)
        _read_again(File.objects.filter(directory__in=directories))
    for directory in directories:
        if force:
            request_scan(directory)
        todo.request("blurhash", directory.pk)
    todo.request("cache_blurhash")
    todo.request("clean_cache")  # It has the stills and subtitles made again that are gone.
    return todo.request(BACKFILL, subject=library.pk if library else EVERYTHING)


@transaction.atomic
def refresh_item(item: Item) -> None:
    """Force a refresh of an item with its parts and works, such as an artist's albums."""
    item_ids = cascade(item.pk)
    season = holders(item.pk)[:1] if item.kind == ItemKind.EPISODE else []
    _force(Q(item__among=item_ids + season))
    file_ids = {
        file_id
        for model in (ItemFile, Metadata, Image, ExternalId)
        for (file_id,) in bulk.select(model.objects.exclude(file=None), "item", item_ids, "file")
    }
    files = File.objects.filter(pk__among=list(file_ids))
    _read_again(files)
    places = defaultdict(set)
    for directory_id, group in files.values_list("directory", "folder__group_folder").distinct():
        # A new poster or NFO of a show or an artist lies above the seasons or albums.
        above = parent_of(group) if item.kind in (ItemKind.SHOW, ItemKind.PERSON) else ""
        places[directory_id].add(above or group)
    for directory in Directory.objects.filter(pk__in=list(places)):
        request_scan(directory, places[directory.pk])
    request_lookup(item)


def request_lookup(item: Item) -> Job:
    return todo.request(BACKFILL, subject=f"{ITEM_PREFIX}{item.pk}")


def directories_of(library: Library | None) -> list[Directory]:
    scanned = Directory.objects.filter(
        purpose=DirectoryPurpose.LIBRARY, library__type__in=SCANNED_TYPES, library__removed=False
    )
    return list(scanned.filter(library=library) if library else scanned)


def _force(own: Q) -> None:
    Match.objects.filter(own).update(forced=True, attempts=0, due_at=timezone.now())
    WantedImage.objects.filter(own).update(due_at=timezone.now())


def _read_again(files: QuerySet[File]) -> None:
    """Have files read and analysed again. The walk comes first, to spare an offline disk."""
    present = files.filter(state__in=(FileState.OK, FileState.FAILED))
    present.update(read_version=0)
    # All that is derived from a file is keyed by its revision, so no node reuses any of it.
    played = present.filter(medium__in=(Medium.VIDEO, Medium.AUDIO))
    played.update(revision=F("revision") + 1, **dict.fromkeys(STAGE_STAMPS, 0))
    file_ids = set(played.values_list("pk", flat=True))
    transaction.on_commit(lambda: configured_cache().drop(file_ids))
