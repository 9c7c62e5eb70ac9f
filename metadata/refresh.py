"""Asking for metadata again. A forced refresh deletes nothing: it only marks things as due."""

from collections import defaultdict

from django.db import transaction
from django.db.models import Q, QuerySet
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
from ister.db import bulk
from ister.jobs import todo
from ister.jobs.models import Job
from ister.storage.names import parent_of
from metadata.models import Match, MatchState, WantedImage
from metadata.scopes import BACKFILL, EVERYTHING, ITEM_PREFIX, cascade, holders
from scanning.scans import request_scan


@transaction.atomic
def refresh_library(library: Library | None = None, *, force: bool = False) -> Job:
    """Ask for the metadata of one library, or of all."""
    own = Q(item__library=library) if library else Q()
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
    """Have files read again. The walk comes first, so an offline disk is left as it is."""
    files.filter(state__in=(FileState.OK, FileState.FAILED)).update(read_version=0)
