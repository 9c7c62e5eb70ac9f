"""Times the pages, and counts their queries, on a small and a large catalog.

    python -m benchmarks.pages FOLDER [--prepare]

FOLDER gets a data folder for each size, filled once. Pages are asked for in the same process,
through Django's middleware, by an admin. One file in a hundred is listed as skipped.
SQLite runs in that process too, so its CPU time is the whole cost.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import django

from benchmarks.graphql_pages import fill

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


def one_size(folder: Path, tracks: int, *, only_prepare: bool) -> None:
    data = folder / str(tracks)
    os.environ |= {"ISTER_DATA_DIR": str(data), "DJANGO_SETTINGS_MODULE": "ister.settings.web"}
    django.setup()
    from ister.catalog import startup
    from ister.catalog.models import Library

    startup.prepare()
    if not Library.objects.exists():
        prepare(tracks)
    print(json.dumps({} if only_prepare else measure()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--prepare", action="store_true", help="only fill the folder")
    parser.add_argument("--tracks", type=int, help="one size alone, as JSON")
    options = parser.parse_args()
    if options.tracks:
        one_size(options.folder, options.tracks, only_prepare=options.prepare)
        return
    command = [sys.executable, "-m", "benchmarks.pages", *sys.argv[1:], "--tracks"]
    small, large = (json.loads(subprocess.check_output([*command, str(n)])) for n in SIZES)
    print(f"CPU time, median of {RUNS} runs; in brackets, just after the library changed\n")
    print(f"| Page | {SIZES[0]:,} tracks | {SIZES[1]:,} tracks | Queries |\n|---|---|---|---|")
    for name in small:
        times = " | ".join("{:.0f} ms ({:.0f})".format(*run[name]) for run in (small, large))
        print(f"| {name} | {times} | {small[name][2]}, {large[name][2]} |")


if __name__ == "__main__":
    main()
