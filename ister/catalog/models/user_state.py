"""What users did and chose. It hangs on items, so it follows them through moves and upgrades."""

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from ister.catalog.fields import Choice, sparse_index
from ister.catalog.kinds import ItemKind
from ister.catalog.models.files import File
from ister.catalog.models.items import ALL_ROWS, Item
from ister.catalog.models.libraries import Library


class Profile(models.Model):
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    # Differs after every change to the user's history or ratings, for those who cache them.
    revision = models.BigIntegerField(default=0)
    settings = models.JSONField(default=dict)


class WatchStatus(models.Model):
    """One play. A book or a chapter keeps one row, but as a successor it can get more: the newest
    counts, and the next write removes the others.
    """

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, db_index=False, related_name="+"
    )
    item = models.ForeignKey(Item, models.CASCADE, db_index=False, related_name="watch_statuses")
    entry_id = models.BigIntegerField(null=True)  # Of a QueueEntry, which it outlives.
    watched = models.BooleanField(default=False)
    # In the file; for a track or a chapter, from its own start; for a game, the time played.
    progress_ms = models.BigIntegerField(default=0)
    file = models.ForeignKey(File, models.SET_NULL, null=True, db_index=False, related_name="+")
    reading_location = models.TextField(null=True)  # Only the reader knows what it means.
    reading_progress = models.FloatField(null=True)  # From 0 to 1.
    dismissed = models.BooleanField(default=False)  # Hidden from continue watching.
    is_play = models.BooleanField(default=True)  # False for a bookmark in a track.
    comment = models.TextField(null=True)  # On a position that the user saved.
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    user_rows = {"item": ALL_ROWS}

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["entry_id", "user"], condition=Q(entry_id__isnull=False), name="one_play"
            )
        ]
        indexes = [
            models.Index(fields=["item", "user"], name="status_of_item"),
            models.Index(fields=["user", "updated_at", "item"], name="status_by_age"),
            sparse_index("file", "status_file"),
        ]


class Rating(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="ratings")
    value = models.SmallIntegerField()

    user_rows = {"item": ALL_ROWS}

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "item"], name="one_rating")]


class Favourite(models.Model):
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, db_index=False, related_name="+"
    )
    item = models.ForeignKey(Item, models.CASCADE, related_name="favourites")
    created_at = models.DateTimeField(default=timezone.now)

    user_rows = {"item": ALL_ROWS}

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "item"], name="one_favourite")]


class ItemPreference(models.Model):
    """The reading direction of a series, or the order of a podcast's episodes."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    value = models.TextField()

    user_rows = {"item": ALL_ROWS}

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "item"], name="one_preference")]


class LibrarySorting(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    library = models.ForeignKey(Library, models.CASCADE, related_name="+")
    sorting = models.TextField()
    sorting_order = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "library"], name="one_sorting")]


class NamedFilter(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.TextField()
    filter = models.JSONField(null=True)
    filter_kind = Choice(ItemKind, null=True)
    sorting = models.TextField(null=True)
    sorting_order = models.TextField(null=True)

    class Meta:
        abstract = True


class SavedView(NamedFilter):
    library = models.ForeignKey(Library, models.CASCADE, null=True, related_name="+")


class Playlist(NamedFilter):
    """A smart one has a filter, and a manual one entries. It is a user's, or follows a file."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")  # type: ignore[assignment]
    file = models.ForeignKey(File, models.CASCADE, null=True, related_name="+")
    # Where it is listed. The entries of a manual one may come from other libraries too.
    library = models.ForeignKey(Library, models.CASCADE, related_name="playlists")
    comment = models.TextField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)


class PlaylistEntry(models.Model):
    playlist = models.ForeignKey(Playlist, models.CASCADE, db_index=False, related_name="entries")
    item = models.ForeignKey(Item, models.CASCADE, related_name="playlist_entries")
    position = models.FloatField()

    user_rows = {"item": Q(playlist__file=None)}

    class Meta:
        indexes = [models.Index(fields=["playlist", "position"], name="entry_in_playlist")]
