"""Times GraphQL pages beside plain graphene-django with prefetching, and deep into a long list.

FOLDER is a data folder, filled once. Both sides are Django views that are called in this process,
from the request's bytes to the reply's. Only Ister's checks a token and who sees which library.
"""

import json
import random
import statistics
from collections.abc import Callable
from typing import Any

from benchmarks.command_line import print_head, print_row, read_options
from benchmarks.in_process import graphql_caller, open_catalog
from benchmarks.measuring import elapsed_ms

RUNS = 21
TRACKS_PER_ALBUM, ALBUMS_PER_ARTIST = 12, 5
ALBUM_PAGES = {
    "Albums with tracks": "id name releaseYear tracks { id number discNumber }",
    "The same with artists, titles and files": """id name releaseYear artist { id name }
        tracks { id number discNumber artist { id name } metadata { id title }
                 mediaFile { id size durationInMilliseconds } }""",
}


def fill(tracks: int) -> None:
    from django.db import connection, transaction

    from ister.accounts.users import add_user
    from ister.catalog import models
    from ister.catalog.nodes import this_node
    from ister.db import bulk

    library = models.Library.objects.create(name="Music", type="music")
    directory = models.Directory.objects.create(
        name="Music", library=library, location="/music", node=this_node()
    )
    folder = models.Folder.objects.create(directory=directory, path="", name="")
    add_user("listener", password="unused password")
    chance = random.Random(1)
    items: list[tuple[Any, ...]] = []

    def add(kind: str, parent: int | None, person: int | None, number: int | None) -> int:
        pk, name = len(items) + 1, f"{kind} {chance.getrandbits(48):x}"
        year = chance.randrange(1960, 2025)
        items.append((pk, kind, str(pk), name, name, name, parent, person, number, year))
        return pk

    songs = []
    for count in range(tracks // TRACKS_PER_ALBUM):
        if count % ALBUMS_PER_ARTIST == 0:
            artist = add("person", None, None, None)
        album = add("album", None, artist, None)
        songs += [add("track", album, artist, n + 1) for n in range(TRACKS_PER_ALBUM)]
    columns = ("id", "kind", "key", "name", "title", "sort_name", "parent_id", "person_id")
    paths = [(pk, f"{pk}.mp3", str(pk)) for pk in songs]
    alike = {"directory_id": directory.pk, "folder_id": folder.pk, "duration_ms": 200_000}
    with transaction.atomic():
        bulk.insert(models.Item, (*columns, "number", "year"), items, library_id=library.pk)
        bulk.insert(
            models.File, ("id", "path", "sort_name"), paths, role="track", medium="audio", **alike
        )
        bulk.insert(models.ItemFile, ("item_id", "file_id"), [(pk, pk) for pk in songs])
        titles = [(pk, f"Song {pk}") for pk in songs]
        bulk.insert(models.Metadata, ("item_id", "title"), titles, origin=2)
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")


def plain_view() -> Callable[..., Any]:
    """Return the same fields as graphene-django's manual would have them, with nothing wasted."""
    from django.db.models import Prefetch
    from graphene import ID, Field, Float, Int, List, NonNull, ObjectType, Schema, String
    from graphene_django.views import GraphQLView

    from ister.catalog.models import Item, ItemFile

    class Person(ObjectType):
        id, name = ID(), String()

    class Metadata(ObjectType):
        id, title = ID(), String()

    class MediaFile(ObjectType):
        id, size, duration_in_milliseconds = ID(), Float(), Int(source="duration_ms")

    class Track(ObjectType):
        id, number = ID(), Int()
        disc_number = Int(resolver=lambda track, info: track.disc or 1)
        artist = Field(Person, source="person")
        metadata = List(NonNull(Metadata), source="descriptions")
        media_file = List(NonNull(MediaFile), resolver=lambda t, info: [x.file for x in t.parts])

    class Album(ObjectType):
        id, name, release_year = ID(), String(), Int(source="year")
        artist = Field(Person, source="person")
        tracks = List(NonNull(Track))

    class AlbumPage(ObjectType):
        content, total_elements = List(NonNull(Album)), Int()

    def albums(root: None, info: Any, size: int) -> AlbumPage:
        rows = Item.objects.filter(kind="album", visible=True).order_by("sort_name", "pk")
        tracks = Item.objects.filter(visible=True).order_by("disc", "number")
        if b"mediaFile" in info.context.body:
            rows = rows.select_related("person")
            tracks = tracks.select_related("person").prefetch_related(
                Prefetch("metadata", to_attr="descriptions"),
                Prefetch("links", ItemFile.objects.select_related("file"), "parts"),
            )
        page = rows.prefetch_related(Prefetch("children", tracks, "tracks"))[:size]
        return AlbumPage(content=list(page), total_elements=rows.count())

    query = type("Query", (ObjectType,), {"albums": Field(AlbumPage, resolver=albums, size=Int())})
    return GraphQLView.as_view(schema=Schema(query), middleware=[])


def measure() -> None:
    from ister.catalog.models import Item, Library
    from tests.support.catalog import mark_changed

    ister, plain = graphql_caller(), graphql_caller(plain_view())
    total = Item.objects.filter(kind="track").count()
    print(f"{total:,} tracks; median of {RUNS} runs")
    print_head("Page of 100", "Ister", "Plain", "Ratio")
    for name, fields in ALBUM_PAGES.items():
        query = f"{{ albums(size: 100) {{ totalElements content {{ {fields} }} }} }}"
        assert json.loads(ister(query)) == json.loads(plain(query))
        runs = [[elapsed_ms(side, query) for side in (ister, plain)] for _ in range(RUNS)]
        ours, theirs = map(statistics.median, zip(*runs, strict=True))
        print_row(name, f"{ours:.1f} ms", f"{theirs:.1f} ms", f"{ours / theirs:.2f}")
    print_head("100 tracks", "Usual", "Just after the library changed")
    for sorting in ("NAME", "DATE_CREATED", "RELEASE_YEAR"):
        for name, page in (("first", 0), ("last", total // 100 - 1)):
            arguments = f"page: {page}, size: 100, sorting: {sorting}, sortingOrder: DESCENDING"
            query = f"{{ tracks({arguments}) {{ totalElements content {{ id number }} }} }}"
            mark_changed(Library.objects.get().pk)
            cold, *warm = (elapsed_ms(ister, query) for _ in range(RUNS + 1))
            usual = statistics.median(warm)
            print_row(f"{sorting}, {name} page", f"{usual:.1f} ms", f"{cold:.1f} ms")


def main() -> None:
    options = read_options(__doc__, tracks=200_004)
    open_catalog(options.folder)
    from ister.catalog.models import Library

    if not Library.objects.exists():
        fill(options.tracks)
    if not options.prepare:
        measure()


if __name__ == "__main__":
    main()
