"""Which pictures an item shows."""

from django.db.models import Q, QuerySet

from ister.catalog.kinds import FileState
from ister.catalog.models import Image


def shown_images() -> QuerySet[Image]:
    """Return the pictures that can be shown, the best first."""
    present = Image.objects.filter(Q(file=None) | Q(file__state=FileState.OK), dismissed=False)
    return present.order_by("-selected", "origin", "rank", "pk")
