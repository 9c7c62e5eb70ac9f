"""Moving the cut between two episodes of one file. It outlasts every scan."""

from ister.catalog.changes import changing
from ister.catalog.models import ItemFile
from ister.db import bulk
from ister.errors import IsterError
from ister.jobs import todo
from scanning.models import Cuts
from scanning.register.slices import slices_between
from scanning.register.writing import reopen_analysis


def move_cut(link: ItemFile, start_ms: int) -> None:
    """Let this episode start, and the one before it end, at `start_ms`."""
    file = link.file
    with changing(file.directory.library_id) as change:
        change.files.add(file.pk)
        links = list(file.links.filter(is_extra=False).order_by("start_ms", "pk"))
        position = links.index(link)
        bounds = [*(other.start_ms for other in links), file.duration_ms or 0]
        if position == 0 or not bounds[position - 1] < start_ms < bounds[position + 1]:
            raise IsterError(
                "An episode must start after the one before it, and before its own end."
            )
        starts_ms = [*bounds[:position], start_ms, *bounds[position + 1 : -1]]
        Cuts.objects.update_or_create(file=file, defaults={"starts_ms": starts_ms})
        slices = zip(slices_between(starts_ms, bounds[-1]), links, strict=True)
        bulk.update(
            ItemFile, ("start_ms", "duration_ms"), [(*span, row.pk) for span, row in slices]
        )
        reopen_analysis([file.pk])
        todo.request("tidy", file.directory_id)
