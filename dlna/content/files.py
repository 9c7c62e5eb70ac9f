"""Playable files, each with its subtitles, its picture and its tags."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
from django.db.models import Q, QuerySet
from msgspec import Struct

from dlna.content import addresses
from dlna.upnp.objects import ITEM_CLASSES, NO_DETAILS, Details, DidlEntry, Format, Resource
from dlna.upnp.profiles import LARGE_PICTURE_PX, true_profile
from ister.catalog.kinds import FileRole, FileState
from ister.catalog.models import File, Stream
from ister.catalog.models.files import decode_facts
from ister.db import bulk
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
    sort_name: str
    role: str
    medium: str
    size: int
    mtime_ns: int
    revision: int
    facts_json: str | None


class Sidecar(NamedTuple):
    """A file that may be the picture or the subtitles of those beside it."""

    pk: int
    folder_id: int
    name: str  # In lower case.
    revision: int


class Playable(Struct, gc=False, array_like=True):
    entry: DidlEntry  # In the folder view.
    folder_id: int
    sort_name: str


class TooLargeError(Exception):
    """The work is too much for the server's own process."""


class Files:
    """The files that have been loaded, by id. They are encoded to save memory."""

    _decode = msgspec.msgpack.Decoder(Playable).decode

    def __init__(self, *, exact_names: bool, limit: int | None) -> None:
        self.revisions: dict[int, int] = {}  # Of the shared ones, whether or not they play.
        self.sidecars: dict[int, Sidecar] = {}
        self._exact_names, self._limit = exact_names, limit
        self._encoded: dict[int, bytes] = {}
        self._by_folder: dict[int, dict[str, Sidecar]] = {}

    def __contains__(self, file_id: int) -> bool:
        return file_id in self._encoded

    def __getitem__(self, file_id: int) -> Playable:
        return self._decode(self._encoded[file_id])

    def load(self, file_ids: Iterable[int]) -> None:
        wanted = {pk for pk in file_ids if pk not in self.revisions}
        if self._limit is not None and len(self.revisions) + len(wanted) > self._limit:
            raise TooLargeError
        rows = list(map(_Row._make, bulk.select(shared_files(), "pk", wanted, *_Row._fields)))
        self.load_sidecars(row.folder_id for row in rows)
        linked = _linked_subtitles([row.pk for row in rows if row.medium == Medium.VIDEO])
        for row in rows:
            self.revisions[row.pk] = row.revision
            if entry := self._entry(row, linked.get(row.pk, ())):
                playable = Playable(entry, row.folder_id, row.sort_name)
                self._encoded[row.pk] = msgspec.msgpack.encode(playable)

    def load_sidecars(self, folder_ids: Iterable[int]) -> None:
        wanted = {pk for pk in folder_ids if pk not in self._by_folder}
        self._by_folder.update((pk, {}) for pk in wanted)
        files = shared_files().filter(medium__in=_SIDECAR_MEDIA).order_by("pk")
        columns = ("pk", "folder_id", "path", "revision")
        for pk, folder_id, path, revision in bulk.select(files, "folder", wanted, *columns):
            self.sidecars[pk] = sidecar = Sidecar(pk, folder_id, _name(path).lower(), revision)
            self._by_folder[folder_id][sidecar.name] = sidecar

    def folder_art(self, folder_id: int) -> str | None:
        if beside := self._by_folder[folder_id]:
            return next((_art_path(beside[x]) for x in FOLDER_ART_NAMES if x in beside), None)
        return None

    def _entry(self, row: _Row, linked_subtitles: Sequence[int]) -> DidlEntry | None:
        if row.medium not in ITEM_CLASSES or row.role in _UNLISTED_ROLES:
            return None
        stem, _, extension = (name := _name(row.path)).rpartition(".")
        extension = extension.lower()
        if (known := FORMATS.get(extension)) is None:
            return None
        facts, beside = decode_facts(row.facts_json), self._by_folder[row.folder_id]
        subtitles: tuple[str, ...] = ()
        if known.medium == Medium.VIDEO:
            named = [each.pk for each in _named_like(stem, SUBTITLE_EXTENSIONS, beside)]
            ids = dict.fromkeys([*named, *linked_subtitles])
            subtitles = tuple([addresses.subtitle_path(addresses.FILE, pk) for pk in ids])
        resource = _resource(row, extension, facts, subtitles)
        if known.mime_type in HEIF_TYPES:
            resource, extension = _as_jpeg(resource), "jpg"
        title = legible(name if self._exact_names else f"{stem}.{extension}")
        art_path = _own_art_path(row, stem, facts, beside) or self.folder_art(row.folder_id)
        details = _details(row, facts, art_path)
        return DidlEntry(resource.id, title, ITEM_CLASSES[known.medium], details, resource)


def shared_files() -> QuerySet[File]:
    """Return all that a DLNA request may be given."""
    return File.objects.filter(
        _USABLE, directory__library__dlna=True, directory__library__removed=False
    )


def files_taking(sidecars: Iterable[Sidecar]) -> set[int]:
    """Return the files that would take one of these for its name, were it there."""
    names = {(each.folder_id, each.name) for each in sidecars}
    stems = {(folder_id, name.rpartition(".")[0]) for folder_id, name in names}
    whole = {folder_id for folder_id, name in names if name in FOLDER_ART_NAMES}
    files = File.objects.exclude(medium__in=_SIDECAR_MEDIA)
    rows = bulk.select(files, "folder", {pk for pk, _ in names}, "pk", "folder_id", "path")
    return {
        pk
        for pk, folder_id, path in rows
        if folder_id in whole or (folder_id, _name(path).rpartition(".")[0].lower()) in stems
    }


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def full_date(partial: str | int | None) -> str | None:
    """Pad a date to a day, as players reject a bare year or month."""
    return f"{partial}-01-01"[:10] if partial else None


def _linked_subtitles(file_ids: list[int]) -> dict[int, list[int]]:
    streams = Stream.objects.filter(sidecar__medium=Medium.SUBTITLE, sidecar__state=FileState.OK)
    streams = streams.exclude(codec__in=("hdmv_pgs_subtitle", "dvd_subtitle"))  # TVs take text.
    ordered = streams.order_by("forced", "-default", "index")
    linked = defaultdict(list)
    for file_id, sidecar_id in bulk.select(ordered, "file", file_ids, "file_id", "sidecar_id"):
        linked[file_id].append(sidecar_id)
    return linked


def _named_like(
    stem: str, extensions: tuple[str, ...], beside: dict[str, Sidecar]
) -> list[Sidecar]:
    if not beside:
        return []
    stem = stem.lower()
    return [row for extension in extensions if (row := beside.get(f"{stem}.{extension}"))]


def _art_path(row: _Row | Sidecar) -> str:
    return addresses.art_path(addresses.FILE, row.pk, row.revision)


def _own_art_path(row: _Row, stem: str, facts: Facts, beside: dict[str, Sidecar]) -> str | None:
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
