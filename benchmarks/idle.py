"""What `ister serve` costs at rest, with libraries shared over DLNA in a network namespace.

Each server has scanned its folders at start, and has served the player, the admin pages and a TV
before it is measured. FOLDER is that of `benchmarks.scan`, whose catalog is copied if it is there.
Other Python processes lower the PSS, as they share its libraries, but not the memory of its own.
"""

import re
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlencode

import psutil

from benchmarks.command_line import print_head, print_row, read_options
from benchmarks.dlna import OURS, PAGE, SEARCHES
from benchmarks.measuring import ISTER, cpu_s, environment, ister_output, run_ister
from benchmarks.scan import HUGE, library
from benchmarks.servers import answers, running
from tests.support.client import Client
from tests.support.installation import wait_until
from tests.support.namespaces import Host

FILE_COUNTS = {"small": 200, "large": HUGE}
LIBRARIES = ("Music", "TV", "Movies")
CLIENTS = 6  # A browser's connections.
SETTLED_S = 45  # With the time watched, a minute.
WATCHED_S = 15
QUERIES = (
    "{ albums(page: %d, size: 100) { content { name tracks { metadata { title } } } } }",
    "{ tracks(page: %d, size: 100) { content { metadata { title } mediaFile { id } } } }",
    "{ movies(page: %d, size: 100) { content { name } } }",
)
PAGES = ("/", "/libraries/1", "/libraries/2?kind=track&page=3", "/search?q=amber", "/problems")
PASSWORD = "a long enough password"
TV = replace(OURS, path_to_media=("Music",))


def scanned(folder: Path, file_count: int) -> Path:
    media = library(folder, file_count)
    if not (data := folder / f"{media.name}-ister").exists():
        run_ister(data, "scan", media, "--quick")
    return data


def share(data: Path) -> None:
    for name in LIBRARIES:
        run_ister(data, "library", "share", name)
    # Analysing 200,000 files would take hours, so they count as analysed.
    with closing(sqlite3.connect(data / "ister.sqlite3")) as database, database:
        stamps = ("crop", "stills", "subtitles", "segments", "blurhash")
        database.execute(
            f"UPDATE catalog_file SET {', '.join(f'{s}_version = 999' for s in stamps)}"
        )


def sign_in(client: Client) -> dict[str, str]:
    """Return the headers of a signed-in browser."""
    secret = "x" * 32
    form = {"username": "owner", "password": PASSWORD, "csrfmiddlewaretoken": secret}
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Cookie": f"csrftoken={secret}"}
    reply = client.post("/login", urlencode(form), headers)
    return {"Cookie": re.findall("ister_session=[^;]+", str(reply.headers))[0]}


def use(client: Client) -> None:
    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(client.graphql, [query % n for n in range(20) for query in QUERIES]))
        session = sign_in(client)
        replies = clients.map(lambda path: client.get(path, session), PAGES * CLIENTS)
        assert {reply.status for reply in replies} == {200}
    for view in "Albums", "Artists", "Folders":
        container = TV.find(view)
        for start in range(0, TV.count(view), PAGE):
            TV.browse(container, start)
    for start in range(0, 200 * PAGE, PAGE):
        TV.browse("4", start)
    for criteria in SEARCHES.values():
        TV.page("Search", ContainerID="0", SearchCriteria=criteria.format(1))


def watch(server: psutil.Process, seconds: float) -> float:
    """Return the share of a core that all processes took, which is 1 if any came or went."""
    try:
        before = {each: cpu_s(each) for each in (server, *server.children(recursive=True))}
        time.sleep(seconds)
        if len(before) == 1 + len(server.children(recursive=True)):
            return sum(cpu_s(each) - spent for each, spent in before.items()) / seconds
    except psutil.NoSuchProcess:
        pass
    return 1


def has_helpers(server: psutil.Process) -> bool:
    commands = [" ".join(each.cmdline()) for each in server.children(recursive=True)]
    return any("decoder_process" in each or "rebuilding" in each for each in commands)


def added_up(byte_counts: Iterable[int]) -> str:
    sizes_mb = sorted((count / 1e6 for count in byte_counts), reverse=True)
    return f"{sum(sizes_mb):.0f} MB ({' + '.join(f'{size:.0f}' for size in sizes_mb)})"


def measure(folder: Path, file_count: int, data: Path) -> None:
    shutil.copytree(scanned(folder, file_count), data)
    share(data)
    command = [*ISTER, "user", "add", "owner", "--admin", "--password-stdin"]
    subprocess.check_output(command, input=PASSWORD, text=True, env=environment(data))
    token, began = ister_output(data, "user", "token", "owner").strip(), time.perf_counter()
    client = Client(8080, token)
    with running(*ISTER, "serve", env=environment(data)) as server:
        wait_until(lambda: answers(client, "/health"))
        web_s = time.perf_counter() - began
        wait_until(lambda: TV.count("Albums"))
        dlna_s = time.perf_counter() - began
        use(client)
        wait_until(lambda: watch(server, 3) < 0.05 and not has_helpers(server))
        time.sleep(SETTLED_S)
        share_of_core = watch(server, WATCHED_S)
        family = (server, *server.children(recursive=True))
        memories = [each.memory_full_info() for each in family]
    print_row(
        f"{file_count:,}",
        f"{web_s:.1f} s",
        f"{dlna_s:.1f} s",
        added_up(memory.pss for memory in memories),
        added_up(memory.uss for memory in memories),
        f"{share_of_core:.2%}",
    )


def main() -> None:
    options = read_options(__doc__, FILE_COUNTS)
    if options.prepare:
        for name in options.only:
            library(options.folder, FILE_COUNTS[name])
        return
    print_head("Files", "First answer", "TVs see the music", "PSS", "USS", "Share of a core")
    with Host() as host, host.entered(), tempfile.TemporaryDirectory() as scratch:
        for name in options.only:
            measure(options.folder, FILE_COUNTS[name], Path(scratch, name))


if __name__ == "__main__":
    main()
