"""The lyrics of tracks. A scan only notes where they are; they are read when someone asks."""

import logging
from collections.abc import Iterable
from functools import partial

import msgspec

from ister.catalog.models import File
from ister.catalog.queries.music import lyrics_files
from ister.catalog.queries.scope import Scope
from ister.catalog.sources import source_of
from ister.catalog.stores import derived_path
from ister.media.facts import UnreadableError
from ister.media.lyrics import Lyrics
from ister.storage.names import legible
from ister.streaming import extract, on_demand

logger = logging.getLogger(__name__)


def lyrics_of(scope: Scope, track_ids: Iterable[int]) -> dict[int, Lyrics]:
    """Return the lyrics of the tracks that have any. Timed ones win. This blocks."""
    found = {}
    for track_id, files in lyrics_files(scope, track_ids).items():
        for lyrics in map(_read, files):
            if lyrics.lines and (track_id not in found or lyrics.is_synced):
                found[track_id] = lyrics
            if lyrics.is_synced:
                break
    return found


def _read(file: File) -> Lyrics:
    path = derived_path("lyrics", file.pk, file.revision, ".json")
    try:
        with on_demand.derived(path, partial(extract.lyrics, source_of(file))).open() as stream:
            return msgspec.json.decode(stream.read(), type=Lyrics)
    except (OSError, UnreadableError) as error:  # The track's page must open without them.
        logger.warning("Cannot read the lyrics in %s: %s", legible(file.path), error)
        return Lyrics()
