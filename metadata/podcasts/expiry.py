"""Deletes this node's old downloads. Episodes and their history stay."""

import re
from contextlib import suppress
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from ister.catalog.changes import changing
from ister.catalog.kinds import LibraryType
from ister.catalog.models import File, Folder, Library, PlayQueue, WatchStatus
from ister.catalog.nodes import this_node
from ister.config import data_dir
from ister.db import bulk
from ister.storage.base import StorageKind, StorageSpec
from ister.storage.names import from_disk
from ister.storage.source import open_storage
from metadata.podcasts.places import DOWNLOADS_FOLDER

DOWNLOADS_KEPT = timedelta(days=30)
_PLAYING_FOR = timedelta(minutes=5)  # After a heartbeat.
GRACE = timedelta(days=1)  # A file is written before its row.
# A download or its draft. The data folder may have been someone's, with podcasts of their own.
_OURS = re.compile(r"\d+/[\w-]+-\d+\.\w+|\.\w+\.\w+")


def expire_downloads(*, dry_run: bool = False) -> list[str]:
    """Return the paths that are deleted. A row whose file someone else deleted goes too."""
    folder = data_dir() / DOWNLOADS_FOLDER
    storage = open_storage(StorageSpec(StorageKind.LOCAL, from_disk(str(folder))))
    own = File.objects.filter(
        directory__node=this_node(), directory__library__type=LibraryType.PODCAST
    )
    rows = dict(own.values_list("path", "pk"))  # Before the listing, as files come first.
    on_disk = {}
    with suppress(FileNotFoundError):
        on_disk = dict(storage.files_under(""))
    expired = set(own.filter(_is_due()).exclude(_is_being_heard()).values_list("path", flat=True))
    expired |= set(own.filter(links__item__visible=False).values_list("path", flat=True))
    cutoff_ns = (timezone.now() - GRACE).timestamp() * 1e9
    strays = {p for p, entry in on_disk.items() if p not in rows and entry.mtime_ns < cutoff_ns}
    deleted = sorted((expired & on_disk.keys()) | set(filter(_OURS.fullmatch, strays)))
    if dry_run:
        return deleted
    for path in deleted:
        storage.delete(path)
    if gone := [pk for path, pk in rows.items() if path in expired or path not in on_disk]:
        for library in Library.objects.filter(type=LibraryType.PODCAST):
            with changing(library.pk) as change:
                change.everything = True
                bulk.delete(File, gone)
                folders = Folder.objects.filter(directory__library=library, files=None)
                folders.exclude(parent=None).delete()
    return deleted


def _is_due() -> Q:
    old = Q(added_at__lt=timezone.now() - DOWNLOADS_KEPT)
    return old | Q(links__item__parent__feed__active=False)


def _is_being_heard() -> Exists | Q:
    """Someone's latest play of it is unfinished, or their queue is on it."""
    later = WatchStatus.objects.filter(
        item=OuterRef("item"), user=OuterRef("user"), updated_at__gt=OuterRef("updated_at")
    )
    unfinished = WatchStatus.objects.filter(
        ~Exists(later), item__links__file=OuterRef("pk"), watched=False, progress_ms__gt=0
    )
    playing = PlayQueue.objects.filter(
        current__item__links__file=OuterRef("pk"), heartbeat_at__gt=timezone.now() - _PLAYING_FOR
    )
    return Exists(unfinished) | Exists(playing)
