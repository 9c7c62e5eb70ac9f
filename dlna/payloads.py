"""The bytes behind each URL. Everything here blocks, and asks the catalog what is shared now."""

from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

from django.db.models import Model, QuerySet

from dlna.content import addresses
from dlna.content.files import SUBTITLE_MEDIA, shared_files
from ister.catalog.models import File, Line
from ister.catalog.pictures import shown_images
from ister.catalog.sources import source_of, source_of_image
from ister.jobs.decoders import decode
from ister.media.formats import Medium
from ister.media.subtitles import MAX_SUBTITLE_BYTES, parse_subtitles, to_srt
from ister.net.payload import Payload
from ister.storage.source import Source
from scanning.playlists import playback

KEPT_THUMBNAILS = 2048
THUMBNAIL_TIMEOUT_S = 30

_Row = TypeVar("_Row", bound=Model)


def media(prefix: str, row_id: int, mime_type: str, *, own_url: str, part: str | None) -> Payload:
    if prefix == addresses.FILE:
        return source_of(_file(row_id)).payload(mime_type)
    line = _line(prefix, row_id)
    payload = playback.payload_of(line, own_url=own_url, part=part)
    # A part, or a URL that has turned out to be a manifest, is of another type than was listed.
    as_listed = part is None and payload.content_type == line.mime_type
    return replace(payload, content_type=mime_type) if as_listed else payload


def subtitles(prefix: str, row_id: int, mime_type: str) -> Payload:
    """Return SRT in UTF-8, the one form that every TV shows."""
    if prefix != addresses.FILE:
        return replace(playback.subtitle_payload_of(_line(prefix, row_id)), content_type=mime_type)
    with source_of(_file(row_id, medium__in=SUBTITLE_MEDIA)).open() as stream:
        cues = parse_subtitles(stream.read(MAX_SUBTITLE_BYTES + 1)).cues
    return Payload.of_bytes(to_srt(cues), mime_type)


def thumbnail(prefix: str, row_id: int) -> Payload:
    if prefix == addresses.IMAGE:
        image = _one(shown_images().filter(item__library__dlna=True), row_id)
        data = _scaled(source_of_image(image), (prefix, row_id, image.file and image.file.revision))
    elif prefix == addresses.FILE:
        file = _file(row_id)
        if file.medium != Medium.IMAGE and not file.facts.has_cover:
            raise LookupError(row_id)
        data = _scaled(source_of(file), (prefix, row_id, file.revision))
    else:
        raise LookupError(prefix)
    return Payload.of_bytes(data, "image/jpeg")


@lru_cache(KEPT_THUMBNAILS)
def _scaled(source: Source, _version: object) -> bytes:
    from dlna.pictures import make_thumbnail

    [outcome] = decode(make_thumbnail, [source], timeout_s=THUMBNAIL_TIMEOUT_S, niceness=0)
    if outcome.value is None:
        raise outcome.error or LookupError(source.path)
    return outcome.value


def _file(row_id: int, **conditions: object) -> File:
    return _one(shared_files().filter(**conditions).select_related("directory"), row_id)


def _line(prefix: str, row_id: int) -> Line:
    if prefix != addresses.LINE:
        raise LookupError(prefix)
    return _one(Line.objects.filter(folder__directory__library__dlna=True), row_id)


def _one(rows: QuerySet[_Row], row_id: int) -> _Row:
    for row in rows.filter(pk=row_id):
        return row
    raise LookupError(row_id)
