"""The running transcodes of each node, stored so that the other nodes can show them."""

from django.db import models

from ister.catalog.models import Node


class NodeTranscodes(models.Model):
    node = models.OneToOneField(Node, models.CASCADE, primary_key=True, related_name="+")
    running = models.JSONField(default=list)
