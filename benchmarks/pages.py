"""Times the pages, and counts their queries, on a small and a large catalog.

Pages are asked for in the same process, through Django's middleware, by an admin. The catalog and
the history are those of `benchmarks.lists`, with casts and favourites, and one file in a hundred
listed as skipped. Under `scripts/with-services` it also measures on PostgreSQL.
"""

import statistics

from benchmarks import lists
from benchmarks.command_line import print_head, print_row
from benchmarks.databases import Catalog, catalogs_to_measure
from benchmarks.measuring import elapsed_ms

SIZES = (2_000, 200_000)
RUNS = 7
CAST = 8
LIBRARIES = (lists.MUSIC, lists.SHOWS, lists.FILMS)


def fill(size: int) -> None:
    from django.db.models import F

    from ister.accounts.models import User
    from ister.catalog.models import Credit, Favourite, File, Item, Rating
    from ister.catalog.search.index import index_pending
    from ister.db import bulk

    lists.fill(size)
    films = list(Item.objects.filter(kind="movie").values_list("pk", flat=True))
    actors = [(pk, *[f"Actor {pk}"] * 4) for pk in bulk.reserve_ids(Item, len(films))]
    bulk.insert(Item, ("id", "key", "name", "title", "sort_name"), actors, kind="person")
    roles = [(pk, actors[(pk * n) % len(actors)][0]) for pk in films for n in range(1, CAST + 1)]
    bulk.insert(Credit, ("item_id", "person_id"), roles, type="cast")
    Item.objects.filter(kind="person").update(library=None)
    bulk.insert(Favourite, ("user_id", "item_id"), list(Rating.objects.values_list("user", "item")))
    User.objects.update(is_admin=True)
    File.objects.update(medium="audio")
    skipped = File.objects.annotate(rest=F("pk") % 100).filter(rest=0)
    skipped.update(state="skipped", cause="extension", reason="It is no media.")
    while index_pending():
        pass


def measure() -> dict[str, tuple[float, float, int]]:
    """Return each page's usual time, its time just after a change, and its queries."""
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from ister.accounts.models import User
    from ister.catalog.models import Folder, Item, Playlist
    from tests.support.catalog import mark_changed

    client = Client()
    client.force_login(User.objects.get())
    music, shows, films = (f"/libraries/{pk}" for pk in LIBRARIES)
    album, show = (Item.objects.filter(kind=kind).earliest("pk") for kind in ("album", "show"))
    pages = {
        "Home": "/",
        "Home's status, polled": "/home/status",
        "Albums": music,
        "Artists": f"{music}?kind=person",
        "Artists of a genre": f"{music}?kind=person&genre=jazz",
        "Tracks, newest, last page": f"{music}?kind=track&sort=newest&page=99999",
        "Tracks of a genre": f"{music}?kind=track&genre=jazz",
        "Tracks of a year": f"{music}?kind=track&year=1999",
        "Tracks of a year, last added": f"{music}?kind=track&year=1999&sort=added",
        "Albums of a genre": f"{music}?genre=jazz",
        "Unwatched films of a genre": f"{films}?genre=drama&unwatched=on",
        "Unwatched shows": f"{shows}?unwatched=on",
        "Unwatched episodes": f"{shows}?kind=episode&unwatched=on",
        "Favourites": "/favourites",
        "A playlist": f"/playlists/{Playlist.objects.get().pk}",
        "A show": f"/items/{show.pk}",
        "A season": f"/items/{show.pk + 1}",
        "An album": f"/items/{album.pk}",
        "An artist": f"/items/{album.person_id}",
        "The player": f"/items/{album.pk + 1}/play",
        "A folder with every file": f"/folders/{Folder.objects.get().pk}",
        "Search": "/search?q=album",
        "Problems": "/problems",
        "Problems, one cause": "/problems/files/skipped/extension",
        "Problems, a name that no file has": "/problems?q=absent",
    }

    found = {}
    for name, path in pages.items():
        assert client.get(path).status_code == 200, path
        for library_id in LIBRARIES:
            mark_changed(library_id)
        changed, *usual = (elapsed_ms(client.get, path) for _ in range(RUNS + 1))
        with CaptureQueriesContext(connection) as queries:
            client.get(path)
        found[name] = (statistics.median(usual), changed, len(queries))
    return found


def report(catalogs: list[Catalog]) -> None:
    small, large = (catalog.run(measure) for catalog in catalogs)
    print(f"Median of {RUNS} runs; in brackets, just after the libraries changed")
    print_head("Page", *(f"{size:,} items" for size in SIZES), "Queries")
    for name in small:
        times = ("{:.0f} ms ({:.0f})".format(*run[name]) for run in (small, large))
        print_row(name, *times, f"{small[name][2]}, {large[name][2]}")


def main() -> None:
    for catalogs in catalogs_to_measure(__doc__, SIZES, fill):
        report(catalogs)


if __name__ == "__main__":
    main()
