"""How long one user waits while a scan writes, or while another user fetches many covers."""

import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from http.client import HTTPConnection
from itertools import count
from pathlib import Path

from benchmarks.command_line import print_head, print_row, read_options
from benchmarks.measuring import elapsed_ms, percentile, run_ister
from benchmarks.scan import SMALL, library
from benchmarks.servers import add_user, ask, fetch, serving
from tests.support.client import Client
from tests.support.installation import wait_until
from tests.support.media import write_picture, write_video

COVERS = 200
PAUSE_S = 0.02
BUSY = "{ serverActivitySnapshot { queueStats { depth } } }"


def films(folder: Path) -> Path:
    root = folder / "posters"
    for n in range(0 if root.exists() else COVERS):
        write_video(root / f"Film {n} (2000)/Film {n} (2000).mkv", seconds=600 if n == 0 else 1)
        write_picture(root / f"Film {n} (2000)/poster.jpg", size=(2000, 3000 + n))
    return root


def report(title: str, request: Callable[[], object], load: Callable[[], object]) -> None:
    """Time the request again and again for as long as the load lasts."""
    timings = []
    with ThreadPoolExecutor(1) as pool:
        running: Future[object] = pool.submit(load)
        while not running.done():
            timings.append(elapsed_ms(request))
            time.sleep(PAUSE_S)
        running.result()
    figures = (statistics.median(timings), min(percentile(timings, 99), max(timings)), max(timings))
    print_row(title, len(timings), *(f"{figure:.0f}" for figure in figures))


def measure(data: Path, media: Path, owner: Client, other: Client) -> None:
    query = partial(ask, HTTPConnection("127.0.0.1", other.port), other.token or "")
    listed = query("{ movies(size: 200) { content { id images { id } mediaFile { id } } } }")
    film, positions = listed["content"][0], count(60_000)

    def write() -> None:
        where = f"mediaId: {film['id']}, progressInMilliseconds: {next(positions)}"
        query(f"mutation {{ savePosition({where}) {{ id }} }}")

    def wait_for_the_server() -> None:
        def is_idle() -> bool:
            queues = owner.graphql(BUSY)["serverActivitySnapshot"]["queueStats"]
            return not any(queue["depth"] for queue in queues)

        wait_until(is_idle, 600)

    def scan_in_the_server() -> None:
        run_ister(data, "library", "add", "Music", media / "Music", "--type", "music")
        owner.graphql("mutation { scanLibraries }")
        wait_for_the_server()

    def fetch_covers() -> None:
        paths = [f"/images/{f['images'][0]['id']}/download?width=1280" for f in listed["content"]]
        with ThreadPoolExecutor(COVERS) as pool:
            list(pool.map(partial(fetch, owner, "GET"), paths))

    stream = f"/hls/{film['mediaFile'][0]['id']}"
    variant = fetch(other, "GET", f"{stream}/master.m3u8").decode().split()[-1]
    lines = fetch(other, "GET", f"{stream}/{variant}").decode().split()
    segment = partial(fetch, other, "GET", f"{stream}/{next(x for x in lines if x[:3] == 'seg')}")
    segment()
    wait_for_the_server()
    print_head("Request", "Count", "Median, ms", "99th percentile", "Longest")
    report("A cached segment", segment, partial(time.sleep, 2))
    report(f"The same while {COVERS} covers are scaled", segment, fetch_covers)
    report("Saving a position", write, partial(time.sleep, 2))
    report("The same during a first scan of 16,000 tracks", write, scan_in_the_server)
    removal = partial(run_ister, data, "library", "remove", "Music")
    report("The same while those are removed", write, removal)


def main() -> None:
    options = read_options(__doc__)
    media, posters = library(options.folder, SMALL), films(options.folder)
    if options.prepare:
        return
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch)
        run_ister(data, "scan", posters, "--type", "movie", "--library", "Films", "--quick")
        token = add_user(data, "viewer")
        with serving(data, "serve", add_user(data, "owner", "--admin")) as (owner, _):
            measure(data, media, owner, replace(owner, token=token))


if __name__ == "__main__":
    main()
