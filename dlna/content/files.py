"""Playable files, each with its subtitles, its picture and its tags."""

import time
from array import array
from collections import defaultdict
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import msgspec
from django.db.models import Q, QuerySet

from dlna.content import addresses
from dlna.upnp.objects import ITEM_CLASSES, NO_DETAILS, Details, DidlEntry, Format, Resource
from dlna.upnp.profiles import LARGE_PICTURE_PX, true_profile
from ister.catalog.kinds import FileRole, FileState
from ister.catalog.models import File, Stream
from ister.catalog.models.files import decode_facts
from ister.media.facts import Facts
from ister.media.formats import FORMATS, HEIF_TYPES, Medium
from ister.storage.names import legible

SUBTITLE_EXTENSIONS = ("srt", "vtt", "sub", "ass", "ssa", "smi", "txt")
ART_EXTENSIONS = ("jpg", "jpeg", "png")
FOLDER_ART_NAMES = ("folder.jpg", "cover.jpg", "album.jpg", "thumb.jpg", "thumb.jpeg")

# OTHER stands for .txt, the only such file that is shared.
SUBTITLE_MEDIA = (Medium.SUBTITLE, Medium.OTHER)

_UNLISTED_ROLES = (FileRole.ARTWORK, FileRole.AUDIO, FileRole.GAME)
_SIDECAR_MEDIA = (Medium.IMAGE, *SUBTITLE_MEDIA)
# Files that became no item, such as a video in a music library, still play.
_PLACELESS = Q(
    medium__in=(Medium.VIDEO, Medium.AUDIO),
    cause__in=("library-type", "no-episode-number", "no-show"),
)
_KNOWN = Q(medium__in=(*ITEM_CLASSES, Medium.SUBTITLE)) | Q(role=FileRole.SUBTITLE)
_USABLE = Q(_KNOWN, state=FileState.OK) | Q(
    _PLACELESS | Q(cause="extension", path__iendswith=".txt"), state=FileState.SKIPPED
)


class _Row(NamedTuple):
    pk: int
    folder_id: int
    path: str
    role: str
    medium: str
    size: int
    mtime_ns: int
    revision: int
    facts_json: str | None


class Files:
    """Each file's entry in the folder view, by file id. They are encoded to save memory."""

    _decode = msgspec.msgpack.Decoder(DidlEntry).decode

    def __init__(self) -> None:
        self.by_folder: dict[int, array[int]] = defaultdict(lambda: array("q"))  # In name order.
        self.folder_art: dict[int, str] = {}
        self._encoded: dict[int, bytes] = {}

    def __contains__(self, file_id: int) -> bool:
        return file_id in self._encoded

    def __getitem__(self, file_id: int) -> DidlEntry:
        return self._decode(self._encoded[file_id])

    def __setitem__(self, file_id: int, entry: DidlEntry) -> None:
        self._encoded[file_id] = msgspec.msgpack.encode(entry)


def shared_files() -> QuerySet[File]:
    """Return all that a DLNA request may be given."""
    return File.objects.filter(
        _USABLE, directory__library__dlna=True, directory__library__removed=False
    )


def load_files(loaded: Files, files: QuerySet[File], *, exact_names: bool) -> None:
    linked_subtitles = _linked_subtitles(files)
    ordered = files.order_by("folder_id", "sort_name", "pk").values_list(*_Row._fields)
    for folder_id, group in groupby(map(_Row._make, ordered.iterator()), attrgetter("folder_id")):
        rows = list(group)
        beside = {_name(row).lower(): row for row in rows if row.medium in _SIDECAR_MEDIA}
        if pictures := [beside[name] for name in FOLDER_ART_NAMES if name in beside]:
            loaded.folder_art[folder_id] = _art_path(pictures[0])
        folder_art = loaded.folder_art.get(folder_id)
        for row in rows:
            if row.medium not in ITEM_CLASSES or row.role in _UNLISTED_ROLES:
                continue
            stem, _, extension = (name := _name(row)).rpartition(".")
            extension = extension.lower()
            if (known := FORMATS.get(extension)) is None:
                continue
            facts = decode_facts(row.facts_json)
            subtitles: tuple[str, ...] = ()
            if known.medium == Medium.VIDEO:
                named = [each.pk for each in _named_like(stem, SUBTITLE_EXTENSIONS, beside)]
                ids = dict.fromkeys([*named, *linked_subtitles.get(row.pk, ())])
                subtitles = tuple([addresses.subtitle_path(addresses.FILE, pk) for pk in ids])
            resource = _resource(row, extension, facts, subtitles)
            if known.mime_type in HEIF_TYPES:
                resource, extension = _as_jpeg(resource), "jpg"
            title = legible(name if exact_names else f"{stem}.{extension}")
            details = _details(row, facts, _own_art_path(row, stem, facts, beside) or folder_art)
            upnp_class = ITEM_CLASSES[known.medium]
            loaded[row.pk] = DidlEntry(resource.id, title, upnp_class, details, resource)
            loaded.by_folder[folder_id].append(row.pk)


def _name(row: _Row) -> str:
    return row.path.rpartition("/")[2]


def full_date(partial: str | int | None) -> str | None:
    """Pad a date to a day, as players reject a bare year or month."""
    return f"{partial}-01-01"[:10] if partial else None


def _linked_subtitles(files: QuerySet[File]) -> dict[int, list[int]]:
    streams = Stream.objects.filter(
        sidecar__isnull=False, sidecar__in=files.filter(medium=Medium.SUBTITLE)
    ).order_by("forced", "-default", "index")
    streams = streams.exclude(codec__in=("hdmv_pgs_subtitle", "dvd_subtitle"))  # TVs take text.
    linked = defaultdict(list)
    for file_id, sidecar_id in streams.values_list("file_id", "sidecar_id"):
        linked[file_id].append(sidecar_id)
    return linked


def _named_like(stem: str, extensions: tuple[str, ...], beside: dict[str, _Row]) -> list[_Row]:
    if not beside:
        return []
    stem = stem.lower()
    return [row for extension in extensions if (row := beside.get(f"{stem}.{extension}"))]


def _art_path(row: _Row) -> str:
    return addresses.art_path(addresses.FILE, row.pk, row.revision)


def _own_art_path(row: _Row, stem: str, facts: Facts, beside: dict[str, _Row]) -> str | None:
    if row.medium != Medium.IMAGE and (pictures := _named_like(stem, ART_EXTENSIONS, beside)):
        return _art_path(pictures[0])
    return _art_path(row) if row.medium == Medium.IMAGE or facts.has_cover else None


def _resource(row: _Row, extension: str, facts: Facts, subtitles: tuple[str, ...]) -> Resource:
    known = FORMATS[extension]
    width, height, channels, rate = facts.width, facts.height, None, None
    for stream in reversed(facts.streams):  # The first stream of each type wins.
        if stream.width:
            width, height = stream.width, stream.height
        elif stream.channels:
            channels, rate = stream.channels, stream.sample_rate
    profile = true_profile(known.mime_type, facts)
    file_format = Format(
        known.medium, extension, known.mime_type, profile, True, width, height, channels, rate
    )
    return Resource(
        f"{addresses.FILE}{row.pk}", file_format, row.size, facts.duration_ms, subtitles
    )


def _as_jpeg(photo: Resource) -> Resource:
    """List a photo as the JPEG that is made of it when a TV asks."""
    width, height = photo.format.width or 1, photo.format.height or 1
    scale = min(1, LARGE_PICTURE_PX / max(width, height))
    size = round(width * scale), round(height * scale)
    return Resource(photo.id, Format(Medium.IMAGE, "jpg", "image/jpeg", "JPEG_LRG", True, *size))


def _details(row: _Row, facts: Facts, art_path: str | None) -> Details:
    if row.medium != Medium.AUDIO:
        changed = time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(row.mtime_ns // 10**9))
        return Details(date=changed if row.mtime_ns > 0 else None, art_path=art_path)
    if (tags := facts.tags) is None:
        return Details(art_path=art_path) if art_path else NO_DETAILS
    return Details(
        artists=tags.artists or ((tags.artist,) if tags.artist else ()),
        album_artist=tags.album_artist,
        album=tags.album,
        genres=tags.genres,
        date=full_date(tags.released),
        disc_number=tags.disc,
        track_number=tags.number,
        art_path=art_path,
    )
