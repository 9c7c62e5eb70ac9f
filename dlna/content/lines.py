"""The entries of playlists."""

import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from django.db.models import QuerySet
from msgspec.structs import replace

from dlna.content import addresses
from dlna.upnp.objects import ITEM_CLASSES, NO_DETAILS, Details, DidlEntry, Format, Resource
from ister.catalog.kinds import FileState
from ister.catalog.models import Line
from ister.media.formats import FORMATS, Medium
from ister.net import hls, urls

_EXTENSIONS = {known.mime_type: name for name, known in reversed(FORMATS.items())} | {
    hls.MIME_TYPE: "m3u8"
}


class _Row(NamedTuple):
    pk: int
    folder_id: int
    position: int
    file_id: int | None
    title: str
    medium: str
    mime_type: str
    is_hls: bool
    size: int | None
    duration_ms: int | None
    subtitle: str | None


class LineEntry(NamedTuple):
    entry: DidlEntry
    folder_id: int
    position: int
    file_id: int | None


def load_lines(
    lines: QuerySet[Line], playable: Mapping[int, DidlEntry], *, exact_names: bool
) -> Iterator[LineEntry]:
    """Yield those lines that play, given the entries of their files."""
    targets = dict(lines.filter(file=None).values_list("pk", "target")) if exact_names else {}
    manifests = lines.filter(
        is_hls=True, file__state=FileState.OK, file__directory__library__dlna=True
    )
    local_manifests = set(manifests.values_list("pk", flat=True))
    for row in map(_Row._make, lines.values_list(*_Row._fields).iterator(chunk_size=10_000)):
        if row.file_id is not None and row.file_id in playable:
            entry = _local_entry(row, playable[row.file_id], exact_names)
        elif (row.file_id is None or row.pk in local_manifests) and row.medium in ITEM_CLASSES:
            entry = _stream_entry(row, targets.get(row.pk))
        else:
            continue
        yield LineEntry(entry, row.folder_id, row.position, row.file_id)


def _subtitle_paths(row: _Row) -> tuple[str, ...]:
    return (addresses.subtitle_path(addresses.LINE, row.pk),) if row.subtitle else ()


def _local_entry(row: _Row, file: DidlEntry, exact_names: bool) -> DidlEntry:
    assert file.resource is not None
    resource = replace(
        file.resource,
        id=f"{addresses.LINE}{row.pk}",
        subtitle_paths=_subtitle_paths(row) or file.resource.subtitle_paths,
    )
    title = file.title if exact_names else row.title or file.title
    return DidlEntry(
        resource.id, title, file.upnp_class, file.details, resource, ref_id=file.ref_id or file.id
    )


def _stream_entry(row: _Row, target: str | None) -> DidlEntry:
    medium = Medium(row.medium)
    # An entry without a size and a duration counts as a live stream.
    seekable = not row.is_hls and bool(row.size or row.duration_ms)
    resource = Resource(
        f"{addresses.LINE}{row.pk}",
        Format(medium, _EXTENSIONS.get(row.mime_type, "bin"), row.mime_type, seekable=seekable),
        size=None if row.is_hls else row.size,
        duration_ms=row.duration_ms,
        subtitle_paths=_subtitle_paths(row),
    )
    name = target and urls.name_of(target)
    # A stream has no date of its own, and some players sort or group by one.
    details = Details(date=time.strftime("%Y-%m-%d")) if row.is_hls else NO_DETAILS
    return DidlEntry(resource.id, name or row.title, ITEM_CLASSES[medium], details, resource)
