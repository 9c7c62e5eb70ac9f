"""Files, their streams and segments, and the items that they hold."""

from functools import partial

from django.db.models import Q
from graphene import ID, Boolean, Float, Int, List, ObjectType, String

from ister.api.engine.batching import batched, grouped, in_scope, referenced
from ister.api.engine.context import Context
from ister.api.engine.declare import add_field, enum_of, field, list_of, required, value
from ister.api.schema.libraries import directories_of, full_path
from ister.api.schema.objects import TYPES, Directory, Episode, Identified, MediaFile, Movie, Show
from ister.catalog import models
from ister.catalog.kinds import PLAYABLE_KINDS, FileState, ItemKind, SegmentType, StreamType
from ister.catalog.models import File, Item, Segment, Stream
from ister.catalog.queries.stretches import files_of, items_in, stretches_of
from ister.media.formats import format_of
from ister.storage.names import legible
from ister.streaming.book_pages import reader_format

MAX_INT = 2**31 - 1  # GraphQL's: 24 days in milliseconds. Only a damaged header claims more.
_PLAYABLE = tuple(TYPES[kind] for kind in PLAYABLE_KINDS)
MediaSegmentType = enum_of("MediaSegmentType", "What a segment marks.", SegmentType)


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


class MediaFilePart(ObjectType):
    """An item's stretch of a file, which may hold several items."""

    start_in_milliseconds = value(required(Float), "start_ms")
    duration_in_milliseconds = value(required(Float), "length_ms")
    part = Int(required=True, description="Of a film in several files; otherwise 0.")
    edition = String()


_files, _extras = in_scope(files_of), in_scope(partial(files_of, extras=True))
add_field(_PLAYABLE, "media_file", list_of(MediaFile), _files, "Every version and part.")
add_field(
    (Movie, Show),
    "extras",
    required(list_of(MediaFile)),
    _extras,
    "Trailers, featurettes and the like.",
)
add_field(_PLAYABLE, "media_file_parts", list_of(MediaFilePart), in_scope(stretches_of))


@field(MediaFilePart, required(MediaFile), named="media_file")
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
