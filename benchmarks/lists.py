"""Times each list of a player in a small and a large catalog, with the same history in both.

Requests go through the GraphQL view, in process. Under `scripts/with-services` it also measures
on PostgreSQL.
"""

import json
import random
import statistics
from datetime import timedelta
from typing import Any

from benchmarks.command_line import print_head, print_row
from benchmarks.databases import Catalog, catalogs_to_measure
from benchmarks.in_process import graphql_caller
from benchmarks.measuring import elapsed_ms
from ister.catalog.identity import genre_rows

SIZES = (2000, 200_000)
RUNS = 7
PLAYS, RATINGS, PLAYLIST_LENGTH = 5000, 500, 100
MUSIC, SHOWS, FILMS = 1, 2, 3
GENRES = ("Rock", "Pop, Électro", "Jazz", "Folk", "Drama", "Comedy")
TRACK = "id title rating playCount artist { name } album { name images { id } } mediaFile { id }"
QUEUE = f"{{ id playQueueItems {{ id accessible track {{ {TRACK} }} episode {{ id title }} }} }}"
VIDEO = "id title rating watchStatus { watched } images { id }"


def fill(size: int) -> None:
    """Of the playable items, 70% are tracks, 20% episodes and 10% films."""
    from django.db import transaction
    from django.utils import timezone

    from ister.accounts.users import add_user
    from ister.catalog import models
    from ister.catalog.identity import sort_key
    from ister.catalog.nodes import this_node
    from ister.db import bulk

    chance, now, user = random.Random(1), timezone.now(), add_user("viewer")
    for name in ("music", "show", "movie"):
        library = models.Library.objects.create(name=name, type=name)
    directory = library.directories.create(name="Media", location="/media", node=this_node())
    folder = directory.folders.create(path="", name="")
    items: list[tuple[Any, ...]] = []
    played: dict[str, list[int]] = {"track": [], "episode": [], "movie": []}

    def ago() -> Any:
        return bulk.prepared(models.Item, "added_at", now - timedelta(days=chance.random() * 700))

    def add(library: int, kind: str, parent: Any = None, person: Any = None, n: int = 0) -> int:
        pk, year = len(items) + 1, chance.randrange(1960, 2025)
        name = "".join(chance.choices("abcdeghilmnoprstué1 ", k=14)).title()
        items.append((pk, library, kind, str(pk), name, name, sort_key(name), parent, person, n))
        items[-1] += (year, ago())
        played.get(kind, []).append(pk)
        return pk

    for count in range(size * 7 // 100):
        if count % 5 == 0:
            artist = add(MUSIC, "person")
        album = add(MUSIC, "album", None, artist)
        for number in range(10):
            add(MUSIC, "track", album, artist, number)
    for _ in range(size // 100):
        season = add(SHOWS, "season", add(SHOWS, "show"))
        for number in range(20):
            add(SHOWS, "episode", season, None, number)
    for _ in range(size // 10):
        add(FILMS, "movie")
    leaves = [pk for ids in played.values() for pk in ids]
    # The same tracks, episodes and films, by their place, are played in each catalog.
    known = [*played["track"][:1400], *played["episode"][:400:2], *played["movie"][:200]]
    columns = ("id", "library_id", "kind", "key", "name", "title", "sort_name", "parent_id")
    alike = {"directory_id": directory.pk, "folder_id": folder.pk, "role": "media", "medium": ""}
    with transaction.atomic():
        bulk.insert(models.Item, (*columns, "person_id", "number", "year", "added_at"), items)
        files = [(pk, f"{pk}.mkv", str(pk), chance.randrange(100_000, 600_000)) for pk in leaves]
        bulk.insert(models.File, ("id", "path", "sort_name", "duration_ms"), files, **alike)
        bulk.insert(models.ItemFile, ("item_id", "file_id"), [(pk, pk) for pk in leaves])
        genres = [(pk, chance.choice(GENRES)) for pk in leaves]
        bulk.insert(
            models.Metadata, ("item_id", "genres"), [(pk, [g]) for pk, g in genres], origin=2
        )
        rows = [(pk, *row) for pk, genre in genres for row in genre_rows((genre,))]
        bulk.insert(models.Genre, ("item_id", "name", "key", "position"), rows)
        credits = [(row[0], row[8]) for row in items if row[2] == "track"]
        bulk.insert(models.Credit, ("item_id", "person_id"), credits, type="primary")
        plays = [(chance.choice(known), chance.random() < 0.8, ago()) for _ in range(PLAYS)]
        bulk.insert(
            models.WatchStatus, ("item_id", "watched", "updated_at"), plays, user_id=user.pk
        )
        ratings = [(pk, chance.randint(1, 10)) for pk in chance.sample(known, RATINGS)]
        bulk.insert(models.Rating, ("item_id", "value"), ratings, user_id=user.pk)
        playlist = models.Playlist.objects.create(user=user, library_id=MUSIC, name="Mix")
        entries = [(pk, pk) for pk in known[:PLAYLIST_LENGTH]]
        bulk.insert(models.PlaylistEntry, ("item_id", "position"), entries, playlist_id=playlist.pk)


def operations(show_id: int) -> dict[str, str]:
    def filtered(name: str, field: str, operator: str, value: str) -> str:
        condition = f'{{field: {field}, operator: {operator}, value: "{value}"}}'
        page = f"{{ totalElements content {{ {TRACK if name == 'tracks' else VIDEO} }} }}"
        return f"{{ {name}(size: 20, filter: {{match: ALL, conditions: [{condition}]}}) {page} }}"

    def queue(source: str) -> str:
        return f"mutation {{ createPlayQueue(input: {{sourceType: {source}}}) {QUEUE} }}"

    def ranked(library: int, plural: str) -> str:
        lists = (f"{rank}{plural} {{ id }}" for rank in ("recentlyPlayed", "mostPlayed"))
        return f"{{ libraryById(id: {library}) {{ {' '.join(lists)} }} }}"

    of_artist = "topPlayedTracks { id } topRatedTracks { id } recentlyAddedTracks { id }"
    return {
        "Tracks": f"{{ tracks(size: 50) {{ totalElements content {{ {TRACK} }} }} }}",
        "Films": f"{{ movies(size: 50) {{ totalElements content {{ {VIDEO} }} }} }}",
        "Tracks by title": filtered("tracks", "TITLE", "CONTAINS", "ÉR"),
        "Tracks by title with a digit": filtered("tracks", "TITLE", "CONTAINS", "e1"),
        "Tracks by artist": filtered("tracks", "ARTIST_NAME", "CONTAINS", "er"),
        "Tracks by genre": filtered("tracks", "GENRE", "EQUALS", "electro"),
        "Tracks by duration": filtered("tracks", "DURATION", "GREATER_THAN", "500000"),
        "Tracks by rating": filtered("tracks", "RATING", "GREATER_THAN", "7"),
        "Tracks played under 3 times": filtered("tracks", "PLAY_COUNT", "LESS_THAN", "3"),
        "Unwatched episodes": filtered("episodes", "WATCHED", "EQUALS", "false"),
        "Continue watching": f"{{ recentlyWatched {{ movie {{ {VIDEO} }} episode {{ id }} }} }}",
        "Album rankings": ranked(MUSIC, "Albums"),
        "Show rankings": ranked(SHOWS, "Shows"),
        "An artist's rankings": f"{{ personById(id: 1) {{ {of_artist} }} }}",
        "An artist's history": "{ trackPlaybackHistory(scope: ARTIST, id: 1) { track { id } } }",
        "A playlist": f"{{ playlists {{ coverImages {{ id }} items {{ track {{ {TRACK} }} }} }} }}",
        "Queue of a show": queue(f"SHOW, sourceId: {show_id}"),
        "Queue of a shuffled library": queue(f"LIBRARY, sourceId: {MUSIC}, shuffle: true"),
    }


def measure() -> dict[str, tuple[float, float, int]]:
    """Return each operation's usual time, its time after a change, and its number of queries."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    from ister.catalog.models import Item
    from tests.support.catalog import mark_changed

    ask = graphql_caller()

    def timed(query: str) -> tuple[float, float, int]:
        ask(query)
        for library_id in (MUSIC, SHOWS, FILMS):
            mark_changed(library_id)
        cold, *warm = (elapsed_ms(ask, query) for _ in range(RUNS + 1))
        with CaptureQueriesContext(connection) as queries:
            ask(query)
        return statistics.median(warm), cold, len(queries)

    asked = operations(Item.objects.filter(kind="show").earliest("pk").pk)
    queue = json.loads(ask(asked["Queue of a shuffled library"]))["data"]["createPlayQueue"]
    asked["Heartbeat"] = f"""mutation {{ updatePlayQueue(id: {queue["id"]},
        playQueueItemId: {queue["playQueueItems"][0]["id"]}, progressInMilliseconds: 9000)
        {{ id playQueueItems {{ id }} }} }}"""
    return {name: timed(query) for name, query in asked.items()}


def report(catalogs: list[Catalog]) -> None:
    small, large = (catalog.run(measure) for catalog in catalogs)
    print(f"{SIZES[0]:,} and {SIZES[1]:,} items; median of {RUNS} runs")
    print_head("List", "Queries", "Usual, ms", "Ratio", "Just after a change, ms")
    for name, (usual, cold, queries) in small.items():
        usual_large, cold_large, queries_large = large[name]
        print_row(
            name,
            f"{queries}, {queries_large}",
            f"{usual:.1f}, {usual_large:.1f}",
            f"{usual_large / usual:.2f}",
            f"{cold:.0f}, {cold_large:.0f}",
        )


def main() -> None:
    for catalogs in catalogs_to_measure(__doc__, SIZES, fill):
        report(catalogs)


if __name__ == "__main__":
    main()
