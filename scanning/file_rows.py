"""What the catalog holds about each file, in the shape of `ister files --json`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db.models import QuerySet

from ister.catalog.kinds import PERFORMING, FileRole, ItemKind, LibraryType, StreamType
from ister.catalog.models import Credit, Directory, File, ItemFile, Segment, Stream
from ister.catalog.models.files import decode_facts
from ister.db import bulk
from scanning import naming
from scanning.register.lineage import with_ancestors

_STREAM_KEYS = ("type", "codec", "language")
_STREAM_KEYS_IF_SET = ("script", "region", "title", "default", "forced", "sdh")
_PAGE = 2000
Row = dict[str, Any]


class _File(NamedTuple):
    pk: int
    directory_id: int
    path: str
    role: str
    state: str
    reason: str
    size: int
    duration_ms: int | None
    facts_json: str | None
    blurhash: str | None
    tree__size_bytes: int | None
    tree__file_count: int | None


class _Item(NamedTuple):
    kind: str
    name: str
    title: str
    year: int
    disc: int
    number: float | None
    parent_id: int | None
    person_id: int | None


class _Link(NamedTuple):
    item_id: int
    start_ms: int
    duration_ms: int | None
    is_extra: bool


def describe_files(files: QuerySet[File]) -> Iterator[Row]:
    for directory in Directory.objects.select_related("library").order_by("pk"):
        if library := directory.library:
            own = files.filter(directory=directory).order_by("path").values_list("pk", flat=True)
            for file_ids in bulk.chunked(own, _PAGE):
                yield from _Page(library.name, LibraryType(library.type), file_ids).describe()


class _Page:
    """Some files with all that describes them, as tuples: models would take ten times as long."""

    def __init__(self, library_name: str, library_type: LibraryType, file_ids: list[int]) -> None:
        self._library_name = library_name
        self._library_type = library_type
        files = File.objects.order_by("path")
        self._files = bulk.select(files, "pk", file_ids, *_File._fields)
        links = ItemFile.objects.order_by("start_ms", "pk")
        self._links = bulk.grouped(links, "file_id", file_ids, *_Link._fields)
        streams = Stream.objects.order_by("index")
        shown = (*_STREAM_KEYS, *_STREAM_KEYS_IF_SET, "sidecar_id", "crop")
        self._streams = bulk.grouped(streams, "file_id", file_ids, *shown)
        segments = Segment.objects.filter(removed=False).order_by("start_ms")
        columns = ("type", "start_ms", "end_ms", "item_id")
        self._segments = bulk.grouped(segments, "file_id", file_ids, *columns)
        item_ids = {link[0] for own in self._links.values() for link in own}
        rows = with_ancestors(item_ids, *_Item._fields[:-2])
        self._items: dict[int | None, _Item] = {pk: _Item._make(row) for pk, row in rows.items()}
        tracks = [pk for pk, item in self._items.items() if item.kind == ItemKind.TRACK]
        credits = Credit.objects.filter(type__in=PERFORMING).order_by("position")
        self._artists = bulk.grouped(credits, "item_id", tracks, "person__name")

    def describe(self) -> Iterator[Row]:
        return map(self._describe, map(_File._make, self._files))

    def _describe(self, file: _File) -> Row:
        links = list(map(_Link._make, self._links.get(file.pk, ())))
        streams = self._streams.get(file.pk, ())
        row = naming.as_json(naming.interpret(self._library_type, file.path))
        if file.role == FileRole.IGNORED:
            row = {"type": "ignored"}
        elif row["type"] != file.role == FileRole.SUBTITLE:  # A .txt file that holds subtitles.
            row = {"type": file.role}
        elif links and not links[0].is_extra and all(x.item_id in self._items for x in links):
            if row["type"] != file.role == FileRole.EPISODE:  # Its NFO numbers it.
                season = self._number(self._items[links[0].item_id].parent_id or 0)
                episodes = [self._number(link.item_id) for link in links]
                row = {"type": file.role, "season": season, "episodes": episodes}
            row |= {key: value for key, value in self._as_held(links).items() if value is not None}
        is_tree = file.tree__file_count is not None
        row |= {
            "id": str(file.pk),
            "item_id": str(links[0].item_id) if links else None,
            "library": self._library_name,
            "path": file.path,
            "state": file.state,
            "reason": file.reason or None,
            "size": file.tree__size_bytes if is_tree else file.size,
            "duration_ms": file.duration_ms,
            "page_count": decode_facts(file.facts_json).page_count,
            "streams": [_stream(*values, sidecar_id=sidecar) for *values, sidecar, _ in streams],
            "crop": next((s[-1] for s in streams if s[-1] and s[0] == StreamType.VIDEO), None),
            "segments": [
                {"type": kind, "start_ms": start, "end_ms": end, "episode": self._number(item_id)}
                for kind, start, end, item_id in self._segments.get(file.pk, ())
            ],
            "blurhash": file.blurhash,
        }
        if is_tree:
            row["file_count"] = file.tree__file_count
        return row

    def _as_held(self, links: list[_Link]) -> Row:
        """Return the keys of `explain`, as tags and NFO files have changed them."""
        item = self._items[links[0].item_id]
        parent, person = self._items.get(item.parent_id), self._title(item.person_id)
        held: Row = {"title": item.title}
        if item.kind == ItemKind.EPISODE and parent is not None:
            held |= {"show": self._title(parent.parent_id), "year": self._year(parent.parent_id)}
        elif item.kind == ItemKind.TRACK and parent is not None:
            held |= {"artist": person, "album": parent.title, "year": parent.year or None}
            held |= {"album_artist": self._title(parent.person_id), "album_id": str(item.parent_id)}
            held |= {"disc": item.disc, "number": _whole(item.number) or None}
            held["artists"] = self._artists[links[0].item_id]
        elif item.kind == ItemKind.CHAPTER and parent is not None:
            held = {"title": parent.title, "author": person, "number": _whole(item.number)}
            held |= {"series": self._title(parent.parent_id), "series_index": _whole(parent.number)}
        elif item.kind == ItemKind.BOOK:
            series = self._title(item.parent_id)
            held |= {"author": person, "series": series, "number": _whole(item.number)}
            held["year"] = self._year(links[0].item_id if item.person_id else item.parent_id)
        else:
            held["year"] = item.year or None
        if len(links) > 1:
            label = "episode" if item.kind == ItemKind.EPISODE else "number"
            held["slices"] = [
                {label: self._number(item_id), "start_ms": start_ms, "duration_ms": duration_ms}
                for item_id, start_ms, duration_ms, _ in links
            ]
        return held

    def _title(self, item_id: int | None) -> str | None:
        return item.title if (item := self._items.get(item_id)) else None

    def _year(self, item_id: int | None) -> int | None:
        return (item.year or None) if (item := self._items.get(item_id)) else None

    def _number(self, item_id: int) -> float | None:
        return _whole(item.number) if (item := self._items.get(item_id)) else None


def _stream(*values: object, sidecar_id: int | None) -> Row:
    pairs = zip((*_STREAM_KEYS, *_STREAM_KEYS_IF_SET), values, strict=True)
    row = {key: value for key, value in pairs if value or key in _STREAM_KEYS}
    if row["type"] != StreamType.SUBTITLE and not sidecar_id:
        row.pop("default", None)  # Muxers set it on the first picture and sound of every file.
    return row | {"external": bool(sidecar_id)}


def _whole(number: float | None) -> float | None:
    return int(number) if number is not None and number == int(number) else number
