"""The subtitles stage."""

import logging
from datetime import timedelta
from functools import cached_property

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from ister.catalog.kinds import StreamType
from ister.catalog.models import File, Stream, WatchStatus
from ister.catalog.stores import derived_path, store_beside
from ister.db import bulk
from ister.media.formats import Medium
from scanning.analysis.decoder_calls import SubtitlesCall
from scanning.analysis.sweeps import Sweep

logger = logging.getLogger(__name__)
# FFmpeg has no name for WebVTT as mkvmerge stores it.
TEXT_CODECS = ("subrip", "ass", "ssa", "mov_text", "webvtt", "text", "unknown")
BACKGROUND_LINK_SHARE = 0.5
LINK_SHARE_DURING_PLAYBACK = 0.2
PLAYBACK_ENDS_AFTER = timedelta(minutes=2)
SLOWEST_BYTES_PER_S = 100_000

_Texts = dict[int, tuple[int, str]]  # A directory's id and a path, by the stream's index.


def _text_streams() -> QuerySet[Stream]:
    return Stream.objects.filter(type=StreamType.SUBTITLE, sidecar=None, codec__in=TEXT_CODECS)


class SubtitleSweep(Sweep[File]):
    stamp, version = "subtitles_version", 1

    def rows(self) -> QuerySet[File]:
        has_text = Exists(_text_streams().filter(file=OuterRef("pk")))
        return (
            self.present_files().filter(has_text, medium=Medium.VIDEO).prefetch_related("directory")
        )

    def begin_pass(self) -> None:
        """Reopen the files whose ASS an earlier version kept only as SRT."""
        as_srt = _text_streams().filter(codec__in=("ass", "ssa"), text_path__endswith=".srt")
        self.rows().filter(pk__in=as_srt.values("file")).update(subtitles_version=0)

    def call(self, row: File) -> SubtitlesCall:
        return SubtitlesCall(self.source(row.path, row.size), self._link_share)

    def timeout_s(self, rows: list[File]) -> float:
        return (
            super().timeout_s(rows) + max((r.size for r in rows), default=0) / SLOWEST_BYTES_PER_S
        )

    def keep(self, row: File, result: list[tuple[int, str, bytes, str | None]]) -> _Texts:
        texts = {}
        for index, extension, text, failure in result:
            if text:
                path = derived_path("subtitles", row.pk, row.revision, f"-{index}.{extension}")
                texts[index] = store_beside(row.directory, path, text).pk, path
            elif failure:
                logger.warning("No subtitles from stream %s of %s: %s", index, row.path, failure)
        return texts

    def record(self, results: list[tuple[File, _Texts | None]]) -> None:
        texts = {file.pk: own or {} for file, own in results}
        rows = []
        for file_id, index, pk in bulk.select(
            _text_streams(), "file", texts, "file", "index", "pk"
        ):
            directory_id, path = texts[file_id].get(index, (None, None))
            rows.append((directory_id, path, path is None, pk))
        bulk.update(Stream, ["text_directory_id", "text_path", "extraction_failed"], rows)

    @cached_property
    def _link_share(self) -> float:
        """Return the share of the time for which extraction may keep the disk or network busy."""
        if WatchStatus.objects.filter(updated_at__gt=timezone.now() - PLAYBACK_ENDS_AFTER).exists():
            return LINK_SHARE_DURING_PLAYBACK
        return 1 if self.in_foreground else BACKGROUND_LINK_SHARE
