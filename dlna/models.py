"""What the DLNA server remembers of its players."""

from django.db import models


class Device(models.Model):
    """A player that has asked for something."""

    address = models.TextField(unique=True)
    brand = models.TextField()
    user_agent = models.TextField(default="")
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.brand} at {self.address}"


class Bookmark(models.Model):
    """Where a Samsung TV stopped. DLNA has no users, so all TVs share it."""

    resource_id = models.TextField(unique=True)  # Names a file or a line; neither id is reused.
    position_ms = models.BigIntegerField()
