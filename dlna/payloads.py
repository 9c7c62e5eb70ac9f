"""The bytes behind each URL. Everything here blocks, and asks the catalog what is shared now."""

from dataclasses import replace

from dlna.content import addresses
from dlna.content.files import SUBTITLE_MEDIA, shared_files
from dlna.upnp.profiles import LARGE_PICTURE_PX, THUMBNAIL_PX
from ister.catalog.models import File, Library, Line
from ister.catalog.queries.pictures import find_image
from ister.catalog.queries.scope import Scope
from ister.catalog.sources import source_of
from ister.media.formats import HEIF_TYPES, Medium, format_of
from ister.net.payload import Payload
from ister.streaming.extract import Bounds
from ister.streaming.pictures import file_picture_payload, image_payload
from scanning.playlists import playback

_THUMBNAIL = Bounds(THUMBNAIL_PX, THUMBNAIL_PX, jpeg=True)
_LARGE = Bounds(LARGE_PICTURE_PX, LARGE_PICTURE_PX, jpeg=True)


def media(prefix: str, row_id: int, mime_type: str, *, own_url: str, part: str | None) -> Payload:
    if prefix == addresses.FILE:
        file = _file(row_id)
        if format_of(file.path).mime_type in HEIF_TYPES:
            return file_picture_payload(file, _LARGE)
        return source_of(file).payload(mime_type)
    line = _line(prefix, row_id)
    if line.file_id is not None and line.mime_type in HEIF_TYPES:
        return file_picture_payload(_file(line.file_id), _LARGE)
    payload = playback.payload_of(line, own_url=own_url, part=part)
    # A part, or a URL that has turned out to be a manifest, is of another type than was listed.
    as_listed = part is None and payload.content_type == line.mime_type
    return replace(payload, content_type=mime_type) if as_listed else payload


def subtitles(prefix: str, row_id: int, mime_type: str) -> Payload:
    """Return SRT in UTF-8, the one form that every TV shows."""
    if prefix != addresses.FILE:
        return replace(playback.subtitle_payload_of(_line(prefix, row_id)), content_type=mime_type)
    file = _file(row_id, medium__in=SUBTITLE_MEDIA)
    return replace(playback.srt_payload_of(file), content_type=mime_type)


def thumbnail(prefix: str, row_id: int) -> Payload:
    if prefix == addresses.IMAGE:
        image = find_image(Scope.of(Library.objects.filter(dlna=True)), row_id)
        return image_payload(image, _THUMBNAIL)
    file = _file(row_id) if prefix == addresses.FILE else None
    if file is None or not (file.medium == Medium.IMAGE or file.facts.has_cover):
        raise LookupError(row_id)
    return file_picture_payload(file, _THUMBNAIL)


def _file(row_id: int, **conditions: object) -> File:
    return shared_files().select_related("directory").get(pk=row_id, **conditions)


def _line(prefix: str, row_id: int) -> Line:
    if prefix != addresses.LINE:
        raise LookupError(prefix)
    return Line.objects.get(pk=row_id, folder__missing=False, folder__directory__library__dlna=True)
