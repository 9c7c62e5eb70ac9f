"""The scan's own bookkeeping: walks that are due, cuts, and what intro detection keeps."""

from django.db import models

from ister.catalog.models import Directory, File, Item
from ister.catalog.models.items import ALL_ROWS, NO_ROWS
from ister.jobs.models import Job


class FullWalk(models.Model):
    """When a directory was last walked whole. Walks of single paths do not put off the poll."""

    directory = models.OneToOneField(Directory, models.CASCADE, related_name="+")
    finished_at = models.DateTimeField()


class Upkeep(models.Model):
    """What a directory's last scan left for its next one."""

    directory = models.OneToOneField(Directory, models.CASCADE, related_name="+")
    walked_at = models.DateTimeField()  # To tell how far the clock has moved since.
    tidied_revision = models.BigIntegerField(default=0)  # Of its library.


class WalkRequest(models.Model):
    directory = models.ForeignKey(Directory, models.CASCADE, related_name="+")
    path = models.TextField()  # A file or folder that changed; "" for everything.
    # An admin has said that what looks like an absent disk at `path` really is gone.
    confirmed_gone = models.BooleanField(default=False)


class Cuts(models.Model):
    file = models.OneToOneField(File, models.CASCADE, related_name="+")
    starts_ms = models.JSONField()  # One for each episode; the first is 0.


class StoredFingerprint(models.Model):
    """The parts of a file's sound that later searches need, on whichever node they run."""

    file = models.OneToOneField(File, models.CASCADE, related_name="+")
    revision = models.IntegerField()
    version = models.SmallIntegerField()
    # False between the turns of a search. A finished one is dropped when its file is due again.
    finished = models.BooleanField()
    data = models.BinaryField()


class SeasonClaim(models.Model):
    """A season can lie in several directories. The claim lapses with its job's lease."""

    season = models.OneToOneField(Item, models.CASCADE, related_name="+")
    job = models.OneToOneField(Job, models.CASCADE, related_name="+")

    user_rows = {"season": NO_ROWS}


class DetectionOptOut(models.Model):
    """A show that gets no marks but an admin's."""

    show = models.OneToOneField(Item, models.CASCADE, related_name="+")

    user_rows = {"show": ALL_ROWS}
