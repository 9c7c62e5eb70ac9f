"""What the next walk of a directory has to look at, and when it is due."""

from django.db import models

from ister.catalog.models import Directory


class FullWalk(models.Model):
    """When a directory was last walked whole. Walks of single paths do not put off the poll."""

    directory = models.OneToOneField(Directory, models.CASCADE, related_name="+")
    finished_at = models.DateTimeField()


class WalkRequest(models.Model):
    directory = models.ForeignKey(Directory, models.CASCADE, related_name="+")
    path = models.TextField()  # A file or folder that changed; "" for everything.
    # An admin has said that what looks like an absent disk at `path` really is gone.
    confirmed_gone = models.BooleanField(default=False)
