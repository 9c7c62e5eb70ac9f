"""What a web process knows and those of the other nodes want to show."""

from django.db import models

from ister.catalog.models import Node


class NodeTranscodes(models.Model):
    node = models.OneToOneField(Node, models.CASCADE, primary_key=True, related_name="+")
    running = models.JSONField(default=list)
