"""Devices, what users share of their playback, and who listens along."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from ister.catalog.fields import Choice
from ister.catalog.models import Item, PlayQueue
from ister.catalog.models.items import NO_ROWS
from ister.catalog.models.queues import PlayState
from ister.playback.sessions.vocabulary import (
    ControlScope,
    DevicePlatform,
    SharingScope,
    live_since,
)
from ister.playback.vocabulary import MediaType


class Device(models.Model):
    """An installed player. It makes up its `device_id`, which is unique only for its user."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    device_id = models.TextField()
    name = models.TextField()
    platform = Choice(DevicePlatform)
    created_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "device_id"], name="one_player")]

    @property
    def online(self) -> bool:
        return self.seen_at > live_since()


class Sharing(models.Model):
    """Without a row, a user shares nothing."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    now_playing_scope = Choice(SharingScope, default=SharingScope.PRIVATE.value)
    control_scope = Choice(ControlScope, default=ControlScope.PRIVATE.value)
    viewer_ids = models.JSONField(default=list)
    controller_ids = models.JSONField(default=list)


class QueueSharing(models.Model):
    """Who may control one queue, whatever its owner's Sharing says."""

    queue = models.OneToOneField(PlayQueue, models.CASCADE, related_name="+")
    control_scope = Choice(ControlScope)
    controller_ids = models.JSONField(default=list)


class Follower(models.Model):
    """A device that plays a queue along with its owner."""

    queue = models.ForeignKey(PlayQueue, models.CASCADE, db_index=False, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    device_id = models.TextField()
    since = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now)
    # Until the row expires, a heartbeat that was on its way cannot bring the device back.
    removed = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["queue", "user", "device_id"], name="one_follower")
        ]


class Activity(models.Model):
    """Reading, gaming or a music app's song, which have no queue to carry a heartbeat."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    session_id = models.TextField()  # The player makes it up.
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    media_type = Choice(MediaType)
    media_file_id = models.BigIntegerField(null=True)
    progress_fraction = models.FloatField(null=True)
    progress_label = models.TextField(null=True)
    play_state = Choice(PlayState)
    device_id = models.TextField()
    node_name = models.TextField()
    heartbeat_at = models.DateTimeField()
    ends_at = models.DateTimeField(null=True)  # Of a song, which is reported only as it starts.

    user_rows = {"item": NO_ROWS}

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "session_id"], name="one_activity")]
