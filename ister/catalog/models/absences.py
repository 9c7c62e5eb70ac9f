"""What is kept for an item while its files are away."""

from django.db import models

from ister.catalog.models.items import ALL_ROWS, Item


class FormerFile(models.Model):
    """An item's link to a file that has no row any more, so that the file finds it again."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    location = models.TextField()  # The whole path or URL.
    size = models.BigIntegerField()
    mtime_ns = models.BigIntegerField()
    inode = models.BigIntegerField()
    removed = models.BooleanField()  # Its folder was removed. Otherwise it was long missing.
    last_file_id = models.BigIntegerField()  # Only a file with a higher id can be its return.
    # The plays, marks and pins that named the file: their ids, by model.
    user_row_ids = models.JSONField(null=True)
    # In place of a link: the type of a picture, and whether an admin selected or dismissed it.
    picture = models.JSONField(null=True)

    user_rows = {"item": ALL_ROWS}


class Loan(models.Model):
    """What a gone item has lent to the one that stands in for it."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    stand_in = models.ForeignKey(Item, models.CASCADE, related_name="+")
    moved = models.JSONField()  # Row ids, by model.
    copied = models.JSONField()  # Each copy's id and values, by model.

    user_rows = {"item": ALL_ROWS, "stand_in": ALL_ROWS}
