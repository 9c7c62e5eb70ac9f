"""Files, their streams and segments, and the items that they hold."""

from collections.abc import Sequence
from copy import copy
from functools import partial
from typing import Any, NamedTuple

from django.db.models import Q
from graphene import ID, Boolean, Float, Int, List, ObjectType, String

from ister.api.engine.batching import batched, grouped, in_scope, make_peers, referenced
from ister.api.engine.context import Context
from ister.api.engine.declare import add_field, enum_of, field, list_of, required, value
from ister.api.schema.libraries import directories_of, full_path
from ister.api.schema.objects import TYPES, Directory, Episode, Identified, MediaFile, Movie, Show
from ister.catalog import models
from ister.catalog.kinds import PLAYABLE_KINDS, FileState, ItemKind, SegmentType, StreamType
from ister.catalog.models import File, Item, Segment, Stream
from ister.catalog.queries.stretches import (
    Stretch,
    files_of,
    items_in,
    stretches_of,
    with_own_stretch,
)
from ister.media.facts import ChapterMark
from ister.media.formats import format_of
from ister.media.hdr import DOLBY_VISION, ONLY_THE_ORIGINAL
from ister.playback.media import (
    CUT_OUT_KINDS,
    as_played,
    is_cut_out,
    media_id,
    resumed_files,
    stretches_to_play,
)
from ister.storage.names import legible
from ister.streaming.book_pages import reader_format

MAX_INT = 2**31 - 1  # GraphQL's: 24 days in milliseconds. Only a damaged header claims more.
_PLAYABLE = tuple(TYPES[kind] for kind in PLAYABLE_KINDS)
_CUT_OUT = tuple(TYPES[kind] for kind in CUT_OUT_KINDS)
_WHOLE = tuple(type_ for type_ in _PLAYABLE if type_ not in (Movie, Episode, *_CUT_OUT))
MediaSegmentType = enum_of("MediaSegmentType", "What a segment marks.", SegmentType)


HdrType = enum_of(
    "HdrType",
    "DOLBY_VISION is profile 5. The other profiles count as the HDR10 or HLG that is under them.",
    ("hdr10", "hlg", "dolby_vision"),
)


def _codec_type(stream: Stream) -> str:
    is_external_subtitle = stream.sidecar_id and stream.type == StreamType.SUBTITLE
    return "EXTERNAL_SUBTITLE" if is_external_subtitle else stream.type.upper()


def _crop(position: int) -> object:
    return value(Int, lambda stream: stream.crop[position] if stream.crop else None)


class MediaFileStream(Identified, ObjectType):
    stream_index = value(Int, "index")
    codec_name = value(required(String), "codec")
    codec_type = value(
        required(String), _codec_type, "VIDEO, AUDIO, SUBTITLE or EXTERNAL_SUBTITLE."
    )
    width = value(required(Int), lambda stream: stream.width or 0)
    height = value(required(Int), lambda stream: stream.height or 0)
    language = String()
    script = String(description="ISO 15924, such as Hant.")
    region = String(description="ISO 3166 or UN M49, such as BR or 419.")
    external = value(
        required(Boolean), lambda stream: bool(stream.sidecar_id), "In a file beside the video."
    )
    title = String()
    crop_x, crop_y, crop_width, crop_height = map(_crop, range(4))
    channels = Int()
    default = Boolean(required=True)
    forced = Boolean(required=True)
    sdh = Boolean(required=True, description="Subtitles for the deaf and hard of hearing.")
    extracted = value(
        required(Boolean),
        lambda stream: stream.text_path is not None,
        "The text of these embedded subtitles is ready as SRT.",
    )


class MediaSegment(Identified, ObjectType):
    """An intro or an outro, in the time of the file."""

    type = value(required(MediaSegmentType), "type")
    start_in_milliseconds = value(required(Float), "start_ms")
    end_in_milliseconds = value(required(Float), "end_ms")
    episode_id = value(ID, "item_id")


class MediaChapter(ObjectType):
    """A chapter mark, in the time of the file."""

    title = String()
    start_in_milliseconds = value(required(Float), "start_ms")
    end_in_milliseconds = value(required(Float), "end_ms")


class MediaFilePart(ObjectType):
    """An item's stretch of a file, which may hold several items."""

    media_file = value(required(MediaFile), "file")
    start_in_milliseconds = value(required(Float), lambda part: part.stretch.start_ms)
    duration_in_milliseconds = value(required(Float), lambda part: part.stretch.length_ms)
    part = value(
        required(Int), lambda part: part.stretch.part, "Of a film in several files; otherwise 0."
    )
    edition = value(String, lambda part: part.stretch.edition)


class _Part(NamedTuple):
    stretch: Stretch
    file: File


def _media_file(kind: str, file: File, stretch: Stretch) -> File:
    """Return the file, or a copy that stands for the track or chapter that is cut out of it."""
    if not is_cut_out(kind, stretch):
        return file
    piece: Any = copy(file)
    piece.shown_id, piece.duration_ms = media_id(kind, stretch), stretch.length_ms or None
    piece.size = stretch.estimated_size(file.size)
    return piece


def _with_first(files: Sequence[File], file_id: int | None) -> list[File]:
    return sorted(files, key=lambda file: file.pk != file_id)


@field(_CUT_OUT, list_of(MediaFile), named="media_file")
@batched
def own_files(items: list[Item], context: Context) -> dict[int, list[File]]:
    """Every version. A track of a cue sheet or a chapter of one file is a file of its own."""
    item_ids, kind = [item.id for item in items], items[0].kind
    files = files_of(context.scope, item_ids)
    for pk, stretches in stretches_of(context.scope, with_own_stretch(item_ids)).items():
        by_id = {file.pk: file for file in files[pk]}
        files[pk] = [
            _media_file(kind, by_id[s.file_id], s) for s in stretches if s.file_id in by_id
        ]
    return files


@batched
def _video_files(videos: list[Item], context: Context) -> dict[int, list[File]]:
    files = files_of(context.scope, [video.pk for video in videos])
    several = [pk for pk in files if len(files[pk]) > 1]
    resumed = resumed_files(context.user, several)
    for pk, stretches in stretches_to_play(context.scope, several, context.user).items():
        by_id = {file.pk: file for file in files[pk]}
        in_order = [by_id[each.file_id] for each in stretches if each.file_id in by_id]
        files[pk] = _with_first(in_order, resumed.get(pk))
    return files


_read_film_files = _video_files.reader(())
add_field(
    Episode,
    "media_file",
    list_of(MediaFile),
    _video_files,
    "Every version. First is the one to play: where you stopped, or else the best.",
)


@field(Movie, list_of(MediaFile), named="media_file")
def film_files(film: Item, context: Context) -> list[File]:
    """Every version and part. First is a queue entry's, or where you stopped, or the best."""
    return _with_first(_read_film_files(film, context), getattr(film, "first_file_id", None))


@field(_PLAYABLE, list_of(MediaFilePart))
@batched
def media_file_parts(items: list[Item], context: Context) -> dict[int, list[_Part]]:
    item_ids, kind = [item.id for item in items], items[0].kind
    stretches = stretches_to_play(context.scope, item_ids, context.user)
    files = file_of_row.load([each for own in stretches.values() for each in own], context)
    parts = {
        pk: [_Part(as_played(kind, s), _media_file(kind, files[s.id], s)) for s in own]
        for pk, own in stretches.items()
    }
    make_peers((part.file for own in parts.values() for part in own), context)
    return parts


_files, _extras = in_scope(files_of), in_scope(partial(files_of, extras=True))
add_field(_WHOLE, "media_file", list_of(MediaFile), _files, "Every version and part.")
add_field(
    (Movie, Show),
    "extras",
    required(list_of(MediaFile)),
    _extras,
    "Trailers, featurettes and the like.",
)


@batched
def file_of_row(rows: list[object], context: Context) -> dict[int, File]:
    return referenced(context.scope.files(), "file_id", rows)


@field(MediaFile, required(Directory))
@batched
def directory(files: list[File], context: Context) -> dict[int, models.Directory]:
    return directories_of(files)


@field(MediaFile, required(String))
@batched
def path(files: list[File], context: Context) -> dict[int, str]:
    directories = directories_of(files)
    return {file.pk: full_path(directories[file.pk], file.path) for file in files}


add_field(MediaFile, "name", required(String), lambda file, _: legible(file.name))
add_field(MediaFile, "mime_type", required(String), lambda file, _: format_of(file.path).mime_type)


@field(MediaFile, Int)
def duration_in_milliseconds(file: File, context: Context) -> int | None:
    return file.duration_ms and min(file.duration_ms, MAX_INT)


@field(MediaFile, HdrType)
def hdr(file: File, context: Context) -> str | None:
    """Null for SDR."""
    return (kind := file.facts.hdr) and kind.replace("-", "_")


@field(MediaFile, Float)
def bitrate(file: File, context: Context) -> int | None:
    """In bits a second: the average of all its streams together."""
    return file.size * 8000 // file.duration_ms if file.duration_ms else None


@field(MediaFile, required(list_of(MediaChapter)))
def chapters(file: File, context: Context) -> Sequence[ChapterMark]:
    """The marks in the file. A track or chapter that is cut out of one has none."""
    return () if hasattr(file, "shown_id") else file.facts.chapters


@field(MediaFile, String)
def original_only_reason(file: File, context: Context) -> str | None:
    """Why the picture is never converted and gives no still. Null if it can be converted."""
    return ONLY_THE_ORIGINAL if file.facts.hdr == DOLBY_VISION else None


@field(MediaFile, String, named="format")
def book_format(file: File, context: Context) -> str | None:
    """EPUB, PDF, or CBZ for any archive of pages. Null for audio and video."""
    return reader_format(file)


add_field(MediaFile, "page_count", Int, lambda file, _: file.facts.page_count)


@field(MediaFile, Boolean)
def media_overlays(file: File, context: Context) -> bool | None:
    """Whether an EPUB reads itself aloud."""
    return file.facts.media_overlays if reader_format(file) == "EPUB" else None


@field(MediaFile, list_of(Episode))
@batched
def episodes(files: list[File], context: Context) -> dict[int, list[Item]]:
    held = items_in(context.scope, [file.pk for file in files])
    return {pk: [item for item in held[pk] if item.kind == ItemKind.EPISODE] for pk in held}


@field(MediaFile, list_of(MediaSegment))
@batched
def segments(files: list[File], context: Context) -> dict[int, list[Segment]]:
    marks = Segment.objects.filter(removed=False, item__visible=True)
    return grouped(marks.order_by("start_ms", "pk"), "file_id", files)


@field(MediaFile, List(MediaFileStream))
@batched
def media_file_streams(files: list[File], context: Context) -> dict[int, list[Stream]]:
    present = Stream.objects.filter(Q(sidecar=None) | Q(sidecar__state=FileState.OK))
    return grouped(present.order_by("index", "pk"), "file_id", files)


@field(MediaFileStream, required(String), named="path")
@batched
def stream_path(streams: list[Stream], context: Context) -> dict[int, str]:
    """The file that holds the stream."""
    files = referenced(File.objects.all(), "file_id", streams)
    files |= referenced(File.objects.all(), "sidecar_id", streams)
    paths = path.load(list(files.values()), context)
    return {stream_id: paths[file.pk] for stream_id, file in files.items()}
