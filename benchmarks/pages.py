"""Times the pages, and counts their queries, on a small and a large catalog.

FOLDER gets a data folder for each size, filled once. Pages are asked for in the same process,
through Django's middleware, by an admin. One file in a hundred is listed as skipped.
SQLite runs in that process too, so its CPU time is the whole cost.
"""

import statistics
import time
from pathlib import Path

from benchmarks.command_line import print_head, print_row, read_options
from benchmarks.graphql_pages import fill
from benchmarks.in_process import in_new_process, open_catalog

SIZES = (2_004, 200_004)
RUNS = 7


def prepare(tracks: int) -> None:
    from django.db import connection
    from django.db.models import F

    from ister.accounts.models import User
    from ister.catalog.models import File
    from ister.catalog.search.index import index_pending

    fill(tracks)
    User.objects.update(is_admin=True)
    skipped = File.objects.annotate(rest=F("pk") % 100).filter(rest=0)
    skipped.update(state="skipped", cause="extension", reason="It is no media.")
    while index_pending():
        pass
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")


def measure() -> dict[str, tuple[float, float, int]]:
    """Return each page's usual time, its time just after a change, and its queries."""
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from ister.accounts.models import User
    from ister.catalog.models import Folder, Item, Library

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

    def cpu_ms(path: str) -> float:
        began = time.process_time()
        client.get(path)
        return (time.process_time() - began) * 1000

    found = {}
    for name, path in pages.items():
        assert client.get(path).status_code == 200, path
        Library.mark_changed(library)
        changed, *usual = (cpu_ms(path) for _ in range(RUNS + 1))
        with CaptureQueriesContext(connection) as queries:
            client.get(path)
        found[name] = (statistics.median(usual), changed, len(queries))
    return found


def at_size(folder: Path, tracks: int, only_fill: bool) -> dict[str, tuple[float, float, int]]:
    open_catalog(folder / str(tracks))
    from ister.catalog.models import Library

    if not Library.objects.exists():
        prepare(tracks)
    return {} if only_fill else measure()


def main() -> None:
    options = read_options(__doc__)
    small, large = (in_new_process(at_size, options.folder, n, options.prepare) for n in SIZES)
    if options.prepare:
        return
    print(f"CPU time, median of {RUNS} runs; in brackets, just after the library changed")
    print_head("Page", *(f"{size:,} tracks" for size in SIZES), "Queries")
    for name in small:
        times = ("{:.0f} ms ({:.0f})".format(*run[name]) for run in (small, large))
        print_row(name, *times, f"{small[name][2]}, {large[name][2]}")


if __name__ == "__main__":
    main()
