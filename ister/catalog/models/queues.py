"""What users are playing."""

from enum import StrEnum

from django.conf import settings
from django.db import models
from django.utils import timezone

from ister.catalog.fields import Choice, sparse_index
from ister.catalog.models.items import ALL_ROWS, Item


class PlayState(StrEnum):
    PLAYING = "playing"
    PAUSED = "paused"


class RepeatMode(StrEnum):
    NONE = "none"
    ALL = "all"
    ONE = "one"


class SourceType(StrEnum):
    MOVIE = "movie"
    SHOW = "show"
    ALBUM = "album"
    LIBRARY = "library"
    BOOK = "book"
    PODCAST = "podcast"
    ARTIST = "artist"
    FILTER = "filter"
    PLAYLIST = "playlist"


class PlayQueue(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    source_type = Choice(SourceType, null=True)
    shuffle = models.BooleanField(default=False)
    source_exhausted = models.BooleanField(default=True)  # If not, it has a QueueBacklog.
    drawn = models.IntegerField(default=0)  # How much of that backlog is used up.
    used_at = models.DateTimeField(default=timezone.now)

    # What the last heartbeat told.
    current = models.ForeignKey("QueueEntry", models.SET_NULL, null=True, related_name="+")
    progress_ms = models.BigIntegerField(default=0)
    play_state = Choice(PlayState, default=PlayState.PLAYING.value)
    repeat_mode = Choice(RepeatMode, null=True)
    device_id = models.TextField(null=True)
    anchor_position_ms = models.BigIntegerField(null=True)
    anchor_server_time_ms = models.FloatField(null=True)
    stream_settings = models.JSONField(null=True)  # direct, transcode, subtitle_format.
    media_file_id = models.BigIntegerField(null=True)  # The current item's file that is playing.
    node_name = models.TextField(default="")
    heartbeat_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [sparse_index("heartbeat_at", "queue_by_heartbeat")]


class QueueEntry(models.Model):
    queue = models.ForeignKey(PlayQueue, models.CASCADE, db_index=False, related_name="entries")
    item = models.ForeignKey(Item, models.CASCADE, related_name="queue_entries")
    part = models.IntegerField(default=0)  # Of a film in several files; otherwise 0.
    position = models.FloatField()

    user_rows = {"item": ALL_ROWS}

    class Meta:
        indexes = [models.Index(fields=["queue", "position"], name="entry_in_queue")]


class QueueBacklog(models.Model):
    """A queue's source as it was at the start, so that playing it cannot reorder it."""

    queue = models.OneToOneField(PlayQueue, models.CASCADE, related_name="backlog")
    item_ids = models.BinaryField()  # An `array`: its type code, then its bytes.
    seed = models.BigIntegerField(null=True)  # Of a shuffle.
