"""What users did. It hangs on items, so that it follows them through moves and upgrades."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from ister.catalog.models.items import ALL_ROWS, Item
from ister.catalog.models.libraries import Library


class WatchStatus(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="watch_statuses")
    watched = models.BooleanField(default=False)
    progress_ms = models.BigIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    hand_over = {"item": ALL_ROWS}


class Rating(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="ratings")
    value = models.SmallIntegerField()

    hand_over = {"item": ALL_ROWS}

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "item"], name="one_rating")]


class Playlist(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    library = models.ForeignKey(Library, models.CASCADE, related_name="playlists")
    name = models.TextField()


class PlaylistEntry(models.Model):
    playlist = models.ForeignKey(Playlist, models.CASCADE, related_name="entries")
    item = models.ForeignKey(Item, models.CASCADE, related_name="playlist_entries")
    position = models.FloatField()

    hand_over = {"item": ALL_ROWS}


class PlayQueue(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")


class QueueEntry(models.Model):
    queue = models.ForeignKey(PlayQueue, models.CASCADE, related_name="entries")
    item = models.ForeignKey(Item, models.CASCADE, related_name="queue_entries")
    position = models.FloatField()

    hand_over = {"item": ALL_ROWS}
