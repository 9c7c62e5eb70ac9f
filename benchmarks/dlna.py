"""Browse, Search and streaming beside minidlna, one new track, and IPTV lists.

It runs inside a network namespace. `--copies 10` also adds the track to a library ten times as
large, whose further rows are copied in the database.
"""

import os
import random
import re
import shutil
import socket
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from html import escape, unescape
from pathlib import Path
from statistics import median

import psutil

from benchmarks.command_line import print_head, print_row, read_options
from benchmarks.libraries import make_music
from benchmarks.measuring import ISTER, elapsed_ms, environment, run_ister
from benchmarks.servers import running
from tests.support.installation import wait_until
from tests.support.media import write_audio, write_video
from tests.support.namespaces import ADDRESS, INTERFACE, Host

TRACKS = 9600
MANY_TRACKS = 96_000
SETTLING_S = 5
PAGE = 100
FILM_BYTES = 512 * 1024 * 1024
ROUNDS = 3
PATIENCE_S = 600
SERVICE = "urn:schemas-upnp-org:service:ContentDirectory:1"
SEARCHES = {
    "Search by title": 'upnp:class derivedfrom "object.item.audioItem" and '
    'dc:title contains "Song {}"',
    "Search by artist": 'upnp:class derivedfrom "object.item.audioItem" and '
    '(dc:creator contains "Artist {0}" or upnp:artist contains "Artist {0}")',
}


@dataclass(frozen=True)
class Server:
    """Asked over a new connection each time, since minidlna keeps none open."""

    port: int
    control_path: str
    path_to_media: tuple[str, ...]

    @contextmanager
    def request(self, first_line: str, rest: str = "\r\n") -> Iterator[socket.socket]:
        with socket.socket() as connection:
            connection.connect((ADDRESS, self.port))
            head = f"{first_line} HTTP/1.1\r\nHost: {ADDRESS}:{self.port}\r\nConnection: close\r\n"
            connection.sendall((head + rest).encode())
            yield connection

    def page(self, action: str, start: int = 0, sort: str = "", **arguments: str) -> bytes:
        body = envelope(action, start, sort, **arguments)
        rest = f'SOAPACTION: "{SERVICE}#{action}"\r\nContent-Length: {len(body)}\r\n\r\n{body}'
        with self.request(f"POST {self.control_path}", rest) as connection:
            return b"".join(iter(lambda: connection.recv(1 << 17), b""))

    def browse(self, object_id: str, start: int = 0, sort: str = "") -> bytes:
        return self.page(
            "Browse", start, sort, ObjectID=object_id, BrowseFlag="BrowseDirectChildren"
        )

    def repeat_ms(self, object_id: str, script: Path) -> float:
        """Return the time for each page when wrk keeps four connections busy with one."""
        body = envelope("Browse", 0, "", ObjectID=object_id, BrowseFlag="BrowseDirectChildren")
        script.write_text(
            f'wrk.method = "POST"\nwrk.body = [[{body}]]\n'
            f'wrk.headers["SOAPACTION"] = [["{SERVICE}#Browse"]]\n'
        )
        url = f"http://{ADDRESS}:{self.port}{self.control_path}"
        report = subprocess.check_output(["wrk", "-t1", "-c4", "-d2", "-s", script, url], text=True)
        assert "Non-2xx" not in report, report
        return 1000 / float(re.findall(r"Requests/sec: +([\d.]+)", report)[0])

    def find(self, *titles: str) -> str:
        object_id = "0"
        for title in (*self.path_to_media, *titles):
            listing = unescape(self.browse(object_id).decode())
            object_id = re.findall(rf' id="([^"]+)"[^>]*><dc:title>{title}<', listing)[0]
        return object_id

    def count(self, *titles: str) -> int:
        with suppress(OSError, IndexError):
            return number("TotalMatches", self.browse(self.find(*titles)))
        return 0


MINIDLNA = Server(8201, "/ctl/ContentDir", ("Browse Folders",))
OURS = Server(8200, "/ContentDirectory/control", ("media",))


def envelope(action: str, start: int, sort: str, **arguments: str) -> str:
    arguments |= {"Filter": "*", "StartingIndex": str(start), "RequestedCount": str(PAGE)}
    inner = "".join(f"<{k}>{escape(v, quote=False)}</{k}>" for k, v in arguments.items())
    return (
        '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>'
        f'<u:{action} xmlns:u="{SERVICE}">{inner}<SortCriteria>{sort}</SortCriteria>'
        f"</u:{action}></s:Body></s:Envelope>"
    )


def number(name: str, reply: bytes) -> int:
    return int(re.findall(rf"<{name}>(\d+)<".encode(), reply[-500:])[0])


def measure(server: Server, folder: Path) -> dict[str, float]:
    """Measure a server that has just been started. Nothing has asked for the tracks before."""
    time.sleep(SETTLING_S)
    tracks = server.find("tracks")
    buffer = bytearray(1 << 20)

    def browse(starts: list[int], sort: str = "") -> None:
        for start in starts:
            assert number("NumberReturned", server.browse(tracks, start, sort)) == PAGE

    def search(criteria: str) -> None:
        reply = server.page("Search", ContainerID="0", SearchCriteria=criteria)
        assert number("NumberReturned", reply) > 0

    def stream(path: str) -> None:
        with server.request(f"GET {path}") as connection:
            assert sum(iter(lambda: connection.recv_into(buffer), 0)) > FILM_BYTES

    starts = list(range(0, TRACKS, PAGE))
    times = {
        "Paging once through the folder": elapsed_ms(browse, starts),
        "The same, sorted by title": elapsed_ms(browse, starts, "+dc:title"),
        "A repeated page of 100": server.repeat_ms(tracks, folder / "browse.lua"),
    }
    for name, criteria in SEARCHES.items():
        times[f"{name}, the first"] = elapsed_ms(search, criteria.format(99))
        times[name] = median(elapsed_ms(search, criteria.format(n)) for n in range(100, 115))
    listing = server.browse(server.find("films")).decode()
    path = re.findall(rf"{server.port}(/[^&]+\.mkv)", listing)[0]
    times["Streaming 512 MiB"] = median(elapsed_ms(stream, path) for _ in range(3))
    return times


@contextmanager
def running_minidlna(folder: Path) -> Iterator[None]:
    with running("minidlnad", "-S", "-f", folder / "minidlna.conf", "-P", folder / "minidlna.pid"):
        yield


def prepare_folder(folder: Path) -> None:
    media = folder / "media"
    for n in range(TRACKS):
        tags = {"artist": f"Artist {n // 50}", "album": f"Album {n // 10}", "number": n % 10 + 1}
        # A folder library shows file names as titles, and minidlna shows tags.
        write_audio(media / f"tracks/{n:05} Song {n}.mp3", title=f"Song {n}", genre="Jazz", **tags)
    with write_video(media / "films/Film.mkv").open("ab") as film:
        film.writelines(os.urandom(1 << 20) for _ in range(FILM_BYTES >> 20))
    (folder / "minidlna.conf").write_text(
        f"media_dir={media}\ndb_dir={folder}/minidlna\nlog_dir={folder}/minidlna\n"
        f"port={MINIDLNA.port}\nnetwork_interface={INTERFACE}\ninotify=no\n"
    )
    with running_minidlna(folder):
        wait_until(
            lambda: MINIDLNA.count("tracks") == TRACKS and MINIDLNA.count("films"), PATIENCE_S
        )
        time.sleep(3)  # It marks its database as complete only after the last file.
    run_ister(folder / "ister", "library", "add", "media", media, "--type", "folder", "--dlna")
    run_ister(folder / "ister", "scan", "--quick")


def prepare_music(folder: Path, data: Path, copies: int) -> None:
    if copies == 1:
        make_music(folder / "music", MANY_TRACKS, random.Random(1))
        run_ister(data, "library", "add", "media", folder / "music", "--type", "music", "--dlna")
        run_ister(data, "scan", "--quick")
        return
    original = folder / f"music-{MANY_TRACKS}"
    shutil.copytree(original, data, ignore=shutil.ignore_patterns("dlna"), dirs_exist_ok=True)
    with closing(sqlite3.connect(data / "ister.sqlite3")) as database, database:
        database.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -500000")
        copy_rows(database, copies - 1)
        database.execute("ANALYZE")


def copy_rows(database: sqlite3.Connection, times: int) -> None:
    """Repeat the library's rows under further ids, in directories that are never scanned."""
    step = 10_000_000
    names = "directory folder file item itemfile metadata genre image credit"
    tables = [f"catalog_{name}" for name in names.split()]
    for table in tables:
        links = database.execute(f"PRAGMA foreign_key_list({table})")
        ids = {"id", *(link[3] for link in links if link[2] in tables)}
        texts = {tables[0]: ("name", "location"), "catalog_item": ("key",)}.get(table, ())
        columns = [column[1] for column in database.execute(f"PRAGMA table_info({table})")]
        values = ", ".join(
            f'"{name}"' + (" + :shift" if name in ids else " || :shift" if name in texts else "")
            for name in columns
        )
        own = " AND library_id IS NOT NULL" if table == tables[0] else ""
        database.executemany(
            f"INSERT INTO {table} SELECT {values} FROM {table} WHERE id < {step}{own}",
            [{"shift": step * (n + 1)} for n in range(times)],
        )


def compare(folder: Path) -> None:
    with running(*ISTER, "web", env=environment(folder / "ister")):  # Each has its index ready.
        wait_until(lambda: OURS.count("tracks") == TRACKS, PATIENCE_S)
    ours, theirs = [], []
    for _ in range(ROUNDS):
        with running_minidlna(folder):
            theirs.append(measure(MINIDLNA, folder))
        with running(*ISTER, "web", env=environment(folder / "ister")):
            ours.append(measure(OURS, folder))
    print_head("Work", "minidlna, ms", "Ister, ms", "Ratio")
    for name in ours[0]:
        their_ms, our_ms = (median(each[name] for each in rounds) for rounds in (theirs, ours))
        print_row(name, f"{their_ms:.2f}", f"{our_ms:.2f}", f"{their_ms / our_ms:.1f}")


def add_track(folder: Path, data: Path, web: psutil.Process) -> tuple[float, float, float]:
    """Return the server's CPU time, the scan's time, and the wait after the scan, in seconds."""

    def spent_s() -> float:
        return sum(sum(each.cpu_times()[:4]) for each in (web, *web.children(recursive=True)))

    def is_shown() -> bool:
        return f"&gt;{title}&lt;".encode() in OURS.browse(recent)

    recent, title = OURS.find("Recently added"), f"New {time.time_ns()}"
    album = min(min((folder / "music").iterdir()).iterdir())
    tags = {"artist": album.parent.name, "album": album.name.rpartition(" (")[0]}
    write_audio(album / f"{title}.mp3", title=title, album_artist=tags["artist"], **tags)
    before_s = spent_s()
    scan_s = run_ister(data, "scan", folder / "music", "--quick").seconds
    wait_s = elapsed_ms(wait_until, is_shown, PATIENCE_S) / 1000
    time.sleep(3)  # For what the scan's last steps changed.
    return spent_s() - before_s, scan_s, wait_s


def new_track(folder: Path, sizes: list[int]) -> None:
    print_head("One new track among", "CPU-s of `ister web`", "Its scan, s", "Shown after that, s")
    for size in sizes:
        with running(*ISTER, "web", env=environment(data := folder / f"music-{size}")) as web:
            wait_until(OURS.count, PATIENCE_S)
            add_track(folder, data, web)  # This also finds the tracks of earlier runs.
            rounds = [add_track(folder, data, web) for _ in range(ROUNDS)]
        print_row(f"{size:,}", *(f"{median(each):.2f}" for each in zip(*rounds, strict=True)))


def playlists(folder: Path) -> None:
    print_head("Playlist", "Browsable after the start of `serve`")
    for count in 10_000, 100_000:
        channels = (f"#EXTINF:-1,Channel {n}\nhttp://127.0.0.1:9/{n}.ts\n" for n in range(count))
        (folder / "media.m3u").write_text("#EXTM3U\n" + "".join(channels))
        shutil.rmtree(folder / "iptv", ignore_errors=True)
        run_ister(folder / "iptv", "migrate")  # Making the database is no part of the wait.
        with running(
            *ISTER, "serve", folder / "media.m3u", "--dlna", env=environment(folder / "iptv")
        ):
            waited_ms = elapsed_ms(
                wait_until, lambda count=count: OURS.count() == count, PATIENCE_S
            )
        print_row(f"{count:,} entries", f"{waited_ms / 1000:.1f} s")


def main() -> None:
    options = read_options(__doc__, ("compare", "new_track", "playlists"), copies=1)
    folder = options.folder
    sizes = {MANY_TRACKS * copies: copies for copies in (1, options.copies)}
    inputs = {"media": partial(prepare_folder, folder)} if "compare" in options.only else {}
    for size, copies in sizes.items() if "new_track" in options.only else ():
        inputs[f"music-{size}"] = partial(prepare_music, folder, folder / f"music-{size}", copies)
    measurements: dict[str, Callable[[Path], None]] = {
        "compare": compare,
        "new_track": partial(new_track, sizes=[*sizes]),
        "playlists": playlists,
    }
    with Host() as host, host.entered():
        for name, prepare in inputs.items():
            if not (done := folder / f"{name}.done").exists():
                prepare()
                done.touch()
        for name in () if options.prepare else options.only:
            measurements[name](folder)


if __name__ == "__main__":
    main()
