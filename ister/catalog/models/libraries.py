"""Nodes, libraries and their directories."""

from typing import ClassVar

from django.conf import settings
from django.db import models
from django.utils import timezone

from ister.catalog.fields import Choice
from ister.catalog.kinds import DirectoryPurpose, LibraryType
from ister.storage.base import StorageKind


class Node(models.Model):
    name = models.TextField(unique=True)
    url = models.TextField(default="")  # Empty: the address that a request came to.
    version = models.TextField(default="")
    identity = models.TextField(default="")  # Of its data folder.
    started_at = models.DateTimeField(null=True)  # Null once it has stopped.
    seen_at = models.DateTimeField(null=True)
    info = models.JSONField(default=dict)  # What the last heartbeat told.

    def __str__(self) -> str:
        return self.name


class SharedValue(models.Model):
    name = models.TextField(unique=True)
    value = models.TextField()


class PresentLibraries(models.Manager["Library"]):
    def get_queryset(self) -> models.QuerySet["Library"]:
        return super().get_queryset().filter(removed=False)


class Library(models.Model):
    name = models.TextField(unique=True)
    type = Choice(LibraryType)
    visible_to_all = models.BooleanField(default=True)
    dlna = models.BooleanField(default=False)
    disabled_stages = models.JSONField(default=list)
    # Grows with every change to the library's files or items, for those who cache them.
    revision = models.BigIntegerField(default=0)
    # A removed library stays, unseen, for as long as it holds someone's history.
    removed = models.BooleanField(default=False)
    former_locations = models.JSONField(default=list)

    objects: ClassVar[PresentLibraries] = PresentLibraries()
    with_removed: ClassVar[models.Manager["Library"]] = models.Manager()

    def __str__(self) -> str:
        return self.name


class ChangeRecord(models.Model):
    """What one revision of a library changed. A list is null if anything may have."""

    library = models.ForeignKey(Library, models.CASCADE, db_index=False, related_name="changes")
    revision = models.BigIntegerField()
    item_ids = models.JSONField(null=True)
    file_ids = models.JSONField(null=True)

    class Meta:
        indexes = [models.Index(fields=["library", "revision"], name="change_by_revision")]


class LibraryGrant(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="grants")
    library = models.ForeignKey(Library, models.CASCADE, related_name="grants")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "library"], name="one_grant")]


class Directory(models.Model):
    name = models.TextField(unique=True)
    purpose = Choice(DirectoryPurpose, default=DirectoryPurpose.LIBRARY.value)
    library = models.ForeignKey(Library, models.CASCADE, null=True, related_name="directories")
    kind = Choice(StorageKind, default=StorageKind.LOCAL.value)
    location = models.TextField()  # May hold credentials: show `shown_location`.
    single_file = models.BooleanField(default=False)
    follow_symlinks = models.BooleanField(default=False)
    connection = models.TextField(null=True)
    # A local directory has one owner. Any other has none, and any number of attached nodes.
    node = models.ForeignKey(Node, models.PROTECT, null=True, related_name="directories")
    attached_nodes = models.ManyToManyField(Node, related_name="attached_directories")
    error = models.TextField(default="")  # Why the last scan found it unavailable.
    watch_problem = models.TextField(default="")  # Why it is polled and not watched.
    added_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    @property
    def library_type(self) -> LibraryType:
        assert self.library is not None
        return LibraryType(self.library.type)

    @property
    def shown_location(self) -> str:
        if self.kind == StorageKind.LOCAL:
            return self.location
        from ister.net.urls import redact

        return redact(self.location)
