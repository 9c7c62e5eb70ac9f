"""Times the pages, and counts their queries, on a small and a large catalog.

Pages are asked for in the same process, through Django's middleware, by an admin. One file in a
hundred is listed as skipped. Under `scripts/with-services` it also measures on PostgreSQL.
"""

import statistics

from benchmarks import graphql_pages
from benchmarks.command_line import print_head, print_row
from benchmarks.databases import Catalog, catalogs_to_measure
from benchmarks.measuring import elapsed_ms

SIZES = (2_004, 200_004)
RUNS = 7


def fill(tracks: int) -> None:
    from django.db.models import F

    from ister.accounts.models import User
    from ister.catalog.models import File
    from ister.catalog.search.index import index_pending

    graphql_pages.fill(tracks)
    User.objects.update(is_admin=True)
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
    from ister.catalog.models import Folder, Item, Library
    from tests.support.catalog import mark_changed

    client = Client()
    client.force_login(User.objects.get())
    library, album = Library.objects.get().pk, Item.objects.filter(kind="album")[0]
    pages = {
        "Home": "/",
        "Home's status, polled": "/home/status",
        "Albums": f"/libraries/{library}",
        "Tracks, newest, last page": f"/libraries/{library}?kind=track&sort=newest&page=99999",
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
        mark_changed(library)
        changed, *usual = (elapsed_ms(client.get, path) for _ in range(RUNS + 1))
        with CaptureQueriesContext(connection) as queries:
            client.get(path)
        found[name] = (statistics.median(usual), changed, len(queries))
    return found


def report(catalogs: list[Catalog]) -> None:
    small, large = (catalog.run(measure) for catalog in catalogs)
    print(f"Median of {RUNS} runs; in brackets, just after the library changed")
    print_head("Page", *(f"{size:,} tracks" for size in SIZES), "Queries")
    for name in small:
        times = ("{:.0f} ms ({:.0f})".format(*run[name]) for run in (small, large))
        print_row(name, *times, f"{small[name][2]}, {large[name][2]}")


def main() -> None:
    for catalogs in catalogs_to_measure(__doc__, SIZES, fill):
        report(catalogs)


if __name__ == "__main__":
    main()
