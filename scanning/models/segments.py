"""What intro and outro detection keeps beside the marks themselves."""

from django.db import models

from ister.catalog.models import File, Item
from ister.catalog.models.items import ALL_ROWS, NO_ROWS
from ister.jobs.models import Job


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
