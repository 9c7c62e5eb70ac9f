"""Where podcasts and their episodes come from. What they are called is in the catalog."""

from django.db import models

from ister.catalog.models import Item
from ister.catalog.models.items import NO_ROWS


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
