"""What the catalog holds about each file, in the shape of `ister files --json`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Count, Prefetch, QuerySet

from ister.catalog.kinds import FileRole, ItemKind, LibraryType, StreamType
from ister.catalog.models import Credit, Directory, File, Folder, Item, ItemFile, Segment, Stream
from ister.logs import without_secrets
from ister.storage.names import ancestors, join, legible
from scanning import naming

_PAGE = 1000
Row = dict[str, Any]


def count_states(directory: Directory) -> Counter[str]:
    counted = directory.files.values_list("state").annotate(count=Count("*")).order_by()
    return Counter(dict(counted))


def unavailable_folders(directories: Iterable[Directory]) -> list[tuple[str, str]]:
    """Return the place and the error of each outermost folder or playlist that failed to list."""
    troubled = Folder.objects.filter(directory__in=list(directories), missing=False).exclude(
        error=""
    )
    folders = list(troubled.select_related("directory").order_by("pk"))
    places = {(folder.directory_id, folder.path) for folder in folders if not folder.is_playlist}
    return [
        (_place(folder), folder.error)
        for folder in folders
        if places.isdisjoint((folder.directory_id, above) for above in ancestors(folder.path))
    ]


def _place(folder: Folder) -> str:
    root = folder.directory.shown_location
    inner = folder.name if folder.is_playlist else folder.path
    return without_secrets(legible(join(root, inner) if inner else root))


def describe_files(files: QuerySet[File]) -> Iterator[Row]:
    links = ItemFile.objects.order_by("start_ms", "pk").select_related(
        "item__parent__parent", "item__parent__person", "item__person"
    )
    credits = Credit.objects.order_by("position").select_related("person")
    files = files.select_related("directory__library", "tree").prefetch_related(
        Prefetch("links", links),
        Prefetch("links__item__credits", credits.filter(item__kind=ItemKind.TRACK)),
        Prefetch("streams", Stream.objects.order_by("index")),
        Prefetch("segments", Segment.objects.filter(removed=False).order_by("start_ms")),
    )
    return map(_describe, files.order_by("directory_id", "path").iterator(_PAGE))


def _describe(file: File) -> Row:
    library = file.directory.library
    assert library is not None
    links = list(file.links.all())
    streams = list(file.streams.all())
    row = naming.as_json(naming.interpret(LibraryType(library.type), legible(file.path)))
    if file.role == FileRole.IGNORED:
        row = {"type": "ignored"}
    elif links and not links[0].is_extra:
        row |= {key: value for key, value in _as_held(links).items() if value is not None}
    numbers = {link.item_id: _whole(link.item.number) for link in links}
    tree = getattr(file, "tree", None)
    row |= {
        "id": str(file.pk),
        "item_id": str(links[0].item_id) if links else None,
        "library": library.name,
        "path": file.path,
        "state": file.state,
        "reason": file.reason or None,
        "size": tree.size_bytes if tree else file.size,
        "duration_ms": file.duration_ms,
        "page_count": file.facts.page_count,
        "streams": [_stream(stream) for stream in streams],
        "crop": next((s.crop for s in streams if s.type == StreamType.VIDEO and s.crop), None),
        "segments": [
            {
                "type": s.type,
                "start_ms": s.start_ms,
                "end_ms": s.end_ms,
                "episode": numbers.get(s.item_id),
            }
            for s in file.segments.all()
        ],
        "blurhash": file.blurhash,
    }
    if tree:
        row["file_count"] = tree.file_count
    return row


def _as_held(links: list[ItemFile]) -> Row:
    """Return the keys of `explain`, as tags and NFO files have changed them."""
    item = links[0].item
    parent = item.parent
    held: Row = {"title": item.title}
    if item.kind == ItemKind.EPISODE and parent is not None:
        held |= {"show": _title(parent.parent), "year": _year(parent.parent)}
    elif item.kind == ItemKind.TRACK and parent is not None:
        held |= {"artist": _title(item.person), "album": parent.title, "year": _year(parent)}
        held |= {"album_artist": _title(parent.person), "album_id": str(parent.pk)}
        held |= {"disc": item.disc, "number": _whole(item.number) or None}
        held["artists"] = [credit.person.name for credit in item.credits.all()]
    elif item.kind == ItemKind.CHAPTER and parent is not None:
        held = {"title": parent.title, "author": _title(item.person), "number": _whole(item.number)}
    elif item.kind == ItemKind.BOOK:
        held |= {
            "author": _title(item.person),
            "series": _title(parent),
            "number": _whole(item.number),
        }
        held["year"] = _year(item if item.person else parent)
    else:
        held["year"] = _year(item)
    if len(links) > 1:
        label = "episode" if item.kind == ItemKind.EPISODE else "number"
        held["slices"] = [
            {
                label: _whole(link.item.number),
                "start_ms": link.start_ms,
                "duration_ms": link.duration_ms,
            }
            for link in links
        ]
    return held


def _stream(stream: Stream) -> Row:
    row = {"type": stream.type, "codec": stream.codec, "language": stream.language}
    return row | {"external": stream.sidecar_id is not None}


def _title(item: Item | None) -> str | None:
    return item.title if item else None


def _year(item: Item | None) -> int | None:
    return (item.year or None) if item else None


def _whole(number: float | None) -> float | None:
    return int(number) if number is not None and number == int(number) else number
