"""The sizes stage: learn the length and type of remote lines, after they can be browsed."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from django.db.models import Count

from ister.catalog.changes import changing
from ister.catalog.models import Line
from ister.db import bulk
from ister.jobs.run import Run
from ister.media.formats import Medium, format_of
from ister.net import hls, urls
from ister.net.probe import probe
from scanning.playlists.entries import PLAYABLE

PARALLEL_PROBES = 4
LINES_PER_CHUNK = 16
# A longer list is a channel list: nothing in it has a size, and its provider counts connections.
MAX_PROBED_LIST = 2000

_LEARNT = ("size", "medium", "mime_type", "is_hls")


class _Known(NamedTuple):
    size: int | None
    medium: str
    mime_type: str
    is_hls: bool
    id: int


def probe_sizes(run: Run) -> bool:
    remote = Line.objects.filter(folder__directory=run.directory, folder__missing=False, file=None)
    lengths = remote.values("folder").annotate(length=Count("pk"))
    too_long = list(lengths.filter(length__gt=MAX_PROBED_LIST).values_list("folder", flat=True))
    lines = remote.filter(is_hls=False).exclude(folder__in=too_long).order_by("pk")
    changes: list[_Known] = []
    more_remain = True
    with ThreadPoolExecutor(PARALLEL_PROBES, "probe") as pool:
        while more_remain and not run.out_of_time:
            batch = list(lines.filter(pk__gt=run.cursor or 0)[:LINES_PER_CHUNK])
            changes += filter(None, pool.map(_learn, batch))
            more_remain = len(batch) == LINES_PER_CHUNK
            run.cursor = batch[-1].pk if batch else None
            run.advance(len(batch))
    if changes:
        with run.commit(), changing(run.directory.library_id) as change:
            change.everything = True
            bulk.update(Line, _LEARNT, changes)
    return more_remain


def _learn(line: Line) -> _Known | None:
    """Return the line's new values, if any differs."""
    try:
        found = probe(line.target, line.public_only)
    except OSError:
        return None
    before = _Known(line.size, line.medium, line.mime_type, line.is_hls, line.pk)
    after = before._replace(size=found.size)
    if found.content_type.endswith("mpegurl"):
        after = _Known(None, Medium.VIDEO.value, hls.MIME_TYPE, True, line.pk)
    elif found.is_media and format_of(urls.name_of(line.target)).medium not in PLAYABLE:
        medium = found.content_type.partition("/")[0]
        after = after._replace(medium=medium, mime_type=found.content_type)
    return after if after != before else None
