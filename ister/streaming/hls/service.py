"""Streams for the catalog's files, made by this process's encoders."""

import threading
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from cachetools import cached
from django.db.models import Q, QuerySet

from ister import config
from ister.catalog.kinds import HIDDEN_CAUSE, FileState, StreamType
from ister.catalog.models import Directory, File, Stream
from ister.catalog.queries.stretches import Stretch
from ister.catalog.sources import source_of, source_of_text
from ister.db.prepared import prepared
from ister.errors import NotFoundError
from ister.jobs.decoders import core_count
from ister.media.formats import Medium, extension_of
from ister.media.streams import read_whole
from ister.media.subtitles import MAX_SUBTITLE_BYTES
from ister.streaming.cache import configured_cache, key_of
from ister.streaming.hls.config import StreamingConfig
from ister.streaming.hls.encoders import Encoders, Limits, Transcode, preload
from ister.streaming.hls.machine import this_machine
from ister.streaming.hls.outline import Label
from ister.streaming.hls.parts import Dub, Parts, Subtitle
from ister.streaming.hls.playlists import TextChoice
from ister.streaming.hls.tasks import BitmapFile, Lane
from ister.streaming.hls.timeline import WHOLE, Span
from ister.streaming.hls.variants import Wishes

WHOLE_FILE_READERS = 2
_IS_PRESENT = Q(missing_since=None) & ~Q(cause=HIDDEN_CAUSE)


@cached({}, key=config.data_dir, condition=threading.Condition())
def encoders() -> Encoders:
    """Return this process's encoders. Call it before any child is forked."""
    kinds = Directory.objects.values_list("kind", flat=True).distinct()
    preload("ister.storage.source", *(f"ister.storage.{kind}" for kind in kinds))
    working = {
        Lane.VIDEO_ENCODING: config.read(StreamingConfig).video_encoders,
        Lane.LIGHT: max(4, core_count()),
        Lane.WHOLE_FILE: WHOLE_FILE_READERS,
    }
    return Encoders(configured_cache(), Limits(working))


def running_transcodes() -> list[Transcode]:
    """List the renditions that this web process is making."""
    return encoders().running()


def parts_of(
    file: File,
    stretch: Stretch | None = None,
    *,
    viewer: str,
    wishes: Wishes | None = None,
    query: str = "",
) -> Parts:
    if file.medium not in (Medium.VIDEO, Medium.AUDIO):
        raise NotFoundError("The file is neither video nor audio.")
    key = key_of(file)
    span, span_folder = WHOLE, None
    if stretch is not None:
        goes_on = stretch.length_ms and stretch.end_ms < stretch.file_ms
        span = Span(stretch.start_ms / 1000, stretch.length_ms / 1000 if goes_on else None)
        span_folder = encoders().cache.folder(f"{key}-{stretch.start_ms}-{stretch.length_ms}")
    parts = Parts(
        encoders=encoders(),
        file_id=str(file.pk),
        opener=source_of(file).open,
        folder=encoders().cache.folder(key),
        viewer=viewer,
        wishes=wishes or Wishes(),
        query=query,
        span=span,
        span_folder=span_folder,
        keeps_up=lambda picture, size: this_machine().keeps_up(picture, size),
    )
    subtitles, dubs = partial(_subtitles_of, file, parts), partial(_dubs_of, file, parts)
    return replace(parts, subtitles=subtitles, dubs=dubs)


def _beside(parts: Parts, sidecar: File, *more: File) -> Parts:
    """Return the parts of a file beside the video, in a folder that a change to any leaves."""
    key = "-".join([(parts.span_folder or parts.folder).name, *map(key_of, (sidecar, *more))])
    folder = encoders().cache.folder(key)
    return replace(parts, opener=source_of(sidecar).open, folder=folder, span_folder=None)


def _dubs_of(file: File, parts: Parts) -> list[Dub]:
    streams = file.streams.filter(type=StreamType.AUDIO, sidecar__state=FileState.OK)
    return [
        Dub(stream.index, stream.sidecar_index, label_of(stream), _beside(parts, stream.sidecar))
        for stream in streams.select_related("sidecar__directory").order_by("index")
        if stream.sidecar is not None
    ]


def _bitmaps_of(stream: Stream, parts: Parts) -> tuple[BitmapFile, Parts]:
    sidecar = stream.sidecar
    assert sidecar is not None
    if extension_of(sidecar.path) != "idx":
        return BitmapFile(0, None), _beside(parts, sidecar)
    path = f"{sidecar.path[:-3]}sub".lower()
    for other in File.objects.filter(_IS_PRESENT, folder=sidecar.folder_id):
        if other.path.lower() == path:
            bitmaps = BitmapFile(stream.sidecar_index, source_of(sidecar))
            return bitmaps, _beside(parts, other, sidecar)
    raise NotFoundError("The .sub file that belongs to this .idx file is gone.")


def subtitle_streams(file: File) -> list[Stream]:
    """Return the subtitles in a video, and those beside it that are present."""
    streams = _all_subtitle_streams([file.pk])
    sidecar_ids = [stream.sidecar_id for stream in streams if stream.sidecar_id]
    sidecars = {sidecar.pk: sidecar for sidecar in _present_files(sidecar_ids)}
    for stream in streams:
        if stream.sidecar_id in sidecars:
            stream.sidecar = sidecars[stream.sidecar_id]
    return [stream for stream in streams if not stream.sidecar_id or stream.sidecar_id in sidecars]


@prepared
def _all_subtitle_streams(file_ids: Iterable[int]) -> QuerySet[Stream]:
    return Stream.objects.filter(file__among=file_ids, type=StreamType.SUBTITLE).order_by("index")


@prepared
def _present_files(file_ids: Iterable[int]) -> QuerySet[File]:
    return File.objects.filter(_IS_PRESENT, pk__among=file_ids)


def _subtitles_of(file: File, parts: Parts) -> list[Subtitle]:
    return [
        Subtitle(
            TextChoice(str(stream.pk), label_of(stream)),
            stream.codec,
            stream.index,
            partial(_stored_text, stream),
            version=f"{key_of(stream.sidecar)}-{stream.language}" if stream.sidecar else "",
            find_bitmaps=partial(_bitmaps_of, stream, parts) if stream.sidecar_id else None,
            is_sidecar=stream.sidecar_id is not None,
        )
        for stream in subtitle_streams(file)
    ]


def label_of(stream: Stream) -> Label:
    variant = stream.script or stream.region
    return Label(stream.language, stream.title, variant, stream.default, stream.forced, stream.sdh)


def _stored_text(stream: Stream) -> bytes | None:
    if (source := source_of_text(stream)) is None:
        return None
    try:
        with source.open() as opened:
            return read_whole(opened, MAX_SUBTITLE_BYTES, "The subtitle file")
    except OSError:
        if stream.sidecar_id is not None:
            raise
        return None  # Extracted text can be read from the video again.
