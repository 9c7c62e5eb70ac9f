"""Where an admin says that the episodes of a shared file start."""

from django.db import models

from ister.catalog.models import File


class Cuts(models.Model):
    file = models.OneToOneField(File, models.CASCADE, related_name="+")
    starts_ms = models.JSONField()  # One for each episode; the first is 0.
