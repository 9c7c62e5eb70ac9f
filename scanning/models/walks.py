"""What the next walk of a directory has to look at."""

from django.db import models

from ister.catalog.models import Directory


class WalkRequest(models.Model):
    directory = models.ForeignKey(Directory, models.CASCADE, related_name="+")
    path = models.TextField()  # A file or folder that changed; "" for everything.
    # An admin has said that what looks like an absent disk at `path` really is gone.
    confirmed_gone = models.BooleanField(default=False)
