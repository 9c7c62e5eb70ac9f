"""The to-do list."""

from django.db import models
from django.utils import timezone

from ister.catalog.models import Directory


class Job(models.Model):
    """One stage for one directory, node or cluster. It is due while `wanted > done`."""

    key = models.TextField(unique=True)
    stage = models.TextField()
    directory = models.ForeignKey(Directory, models.CASCADE, null=True, related_name="jobs")
    subject = models.TextField(default="")
    queue = models.TextField()

    wanted = models.BigIntegerField(default=0)
    done = models.BigIntegerField(default=0)
    serving = models.BigIntegerField(null=True)  # `wanted` when the unfinished pass began.
    cursor = models.JSONField(null=True)
    not_before = models.DateTimeField(null=True)
    nudged_at = models.DateTimeField(null=True)

    lease = models.TextField(null=True)
    lease_until = models.DateTimeField(null=True)
    node_name = models.TextField(default="")

    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    progress_done = models.BigIntegerField(default=0)
    progress_total = models.BigIntegerField(null=True)
    attempts = models.IntegerField(default=0)
    error = models.TextField(default="")
    given_up = models.BooleanField(default=False)  # A dead letter: waits for a replay.


class Failure(models.Model):
    stage = models.TextField()
    queue = models.TextField()
    node_name = models.TextField()
    message = models.TextField()
    occurred_at = models.DateTimeField(default=timezone.now)


class Hold(models.Model):
    """Says that files are still arriving in a directory. It expires, as its holder may die."""

    directory = models.ForeignKey(Directory, models.CASCADE, related_name="holds")
    holder = models.TextField(unique=True)
    expires_at = models.DateTimeField()
