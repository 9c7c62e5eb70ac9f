"""What is remembered about providers and imports, and where podcasts come from."""

from enum import StrEnum

from django.conf import settings
from django.db import models
from django.utils import timezone

from ister.catalog.fields import Choice
from ister.catalog.kinds import ImageType
from ister.catalog.models import Item, Playlist
from ister.catalog.models.items import ALL_ROWS, NO_ROWS


class MatchState(StrEnum):
    MATCHED = "matched"
    UNMATCHED = "unmatched"  # The provider has nothing, or nothing certain.
    FAILED = "failed"  # The provider did not answer.
    DECLINED = "declined"  # An admin said that it has no match.


class Match(models.Model):
    """One provider's last answer about an item. An admin's pick is a manual ExternalId."""

    item = models.ForeignKey(Item, models.CASCADE, db_index=False, related_name="matches")
    provider = models.TextField()
    question = models.TextField(default="")  # A digest of the name, year and ids that were asked.
    external_id = models.TextField(null=True)  # Whose data the item has; it outlasts a failure.
    state = Choice(MatchState)
    reason = models.TextField(default="")
    details = models.JSONField(default=dict)
    forced = models.BooleanField(default=False)
    attempts = models.IntegerField(default=0)  # In a row, with this state.
    due_at = models.DateTimeField(null=True)

    user_rows = {"item": NO_ROWS}

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "provider"], name="one_match")]


class WantedImage(models.Model):
    """A picture to download. It waits here, so that an image host's outage costs no text."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    type = Choice(ImageType)
    source = models.TextField()
    url = models.TextField()
    public_only = models.BooleanField(default=False)
    attempts = models.IntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)

    user_rows = {"item": NO_ROWS}


class Pace(models.Model):
    """When any worker of any node may next call a service."""

    service = models.TextField(unique=True)
    next_at = models.DateTimeField()


class Feed(models.Model):
    item = models.OneToOneField(Item, models.CASCADE, related_name="feed")
    url = models.TextField()  # May hold credentials.
    final_url = models.TextField(default="")  # After redirects.
    active = models.BooleanField(default=True)
    etag = models.TextField(default="")
    last_modified = models.TextField(default="")
    digest = models.TextField(default="")  # Of the body, for servers that send neither of those.
    cover_url = models.TextField(null=True)
    # Its host is public, so what it names may not lead to a private address.
    public_only = models.BooleanField(default=False)
    refreshed_at = models.DateTimeField(null=True)  # The last success.
    error = models.TextField(default="")

    user_rows = {"item": NO_ROWS}


class Enclosure(models.Model):
    """An episode's audio or video on the web."""

    item = models.OneToOneField(Item, models.CASCADE, related_name="enclosure")
    url = models.TextField()  # May hold credentials.
    mime_type = models.TextField(default="")
    public_only = models.BooleanField(default=False)
    # It was downloaded or refused once, so only someone's request fetches it again.
    settled = models.BooleanField(default=False)
    error = models.TextField(default="")

    user_rows = {"item": NO_ROWS}


class Receipt(models.Model):
    """What an import heard of an item. The plays of its rows add up; else the newest counts."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, db_index=False, related_name="+"
    )
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    source = models.TextField()  # The kind of server, and the user's name there.
    plays = models.IntegerField()
    played_at = models.DateTimeField(null=True)
    position_ms = models.BigIntegerField()
    position_at = models.DateTimeField(null=True)
    favourite = models.BooleanField()
    rating = models.SmallIntegerField(null=True)

    user_rows = {"item": ALL_ROWS}  # So that it goes wherever the plays go.


class PlaylistReceipt(models.Model):
    """A playlist of another server, as it was last imported. It outlives the copy."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    source = models.TextField()
    their_id = models.TextField()
    content = models.JSONField()  # The name, the comment and our ids of its entries.
    playlist = models.ForeignKey(Playlist, models.SET_NULL, null=True, related_name="+")
    written_at = models.DateTimeField(null=True)  # The copy's `updated_at` after the import.
