"""Browse, Search and streaming beside minidlna, and IPTV lists, inside a network namespace."""

import os
import re
import shutil
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from html import escape, unescape
from pathlib import Path
from statistics import median

from benchmarks.command_line import by_name, print_head, print_row, read_options
from benchmarks.measuring import (
    ISTER,
    elapsed_ms,
    environment,
    run_ister,
)
from benchmarks.servers import running
from tests.support.installation import wait_until
from tests.support.media import write_audio, write_video
from tests.support.namespaces import ADDRESS, INTERFACE, Host

TRACKS = 10_000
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
        arguments |= {"Filter": "*", "StartingIndex": str(start), "RequestedCount": str(PAGE)}
        inner = "".join(f"<{k}>{escape(v, quote=False)}</{k}>" for k, v in arguments.items())
        body = (
            '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>'
            f'<u:{action} xmlns:u="{SERVICE}">{inner}<SortCriteria>{sort}</SortCriteria>'
            f"</u:{action}></s:Body></s:Envelope>"
        )
        rest = f'SOAPACTION: "{SERVICE}#{action}"\r\nContent-Length: {len(body)}\r\n\r\n{body}'
        with self.request(f"POST {self.control_path}", rest) as connection:
            return b"".join(iter(lambda: connection.recv(1 << 17), b""))

    def browse(self, object_id: str, start: int = 0, sort: str = "") -> bytes:
        return self.page(
            "Browse", start, sort, ObjectID=object_id, BrowseFlag="BrowseDirectChildren"
        )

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
ISTER_MUSIC = Server(8200, "/ContentDirectory/control", ("media", "Folders"))
ISTER_PLAYLIST = replace(ISTER_MUSIC, path_to_media=("media",))


def number(name: str, reply: bytes) -> int:
    return int(re.findall(rf"<{name}>(\d+)<".encode(), reply[-500:])[0])


def measure(server: Server) -> dict[str, float]:
    """Measure a server that has just started, so that only the repeated page is cached."""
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
        "A repeated page of 100": elapsed_ms(browse, [0] * 500) / 500,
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
        wait_until(
            lambda: MINIDLNA.count("tracks") == TRACKS and MINIDLNA.count("films"), PATIENCE_S
        )
        yield


def prepare(folder: Path) -> None:
    media = folder / "media"
    for n in range(TRACKS):
        tags = {"artist": f"Artist {n // 50}", "album": f"Album {n // 10}", "number": n % 10 + 1}
        write_audio(media / f"tracks/{n:05}.mp3", title=f"Song {n}", genre="Jazz", **tags)
    with write_video(media / "films/Film.mkv").open("ab") as film:
        film.writelines(os.urandom(1 << 20) for _ in range(FILM_BYTES >> 20))
    (folder / "minidlna.conf").write_text(
        f"media_dir={media}\ndb_dir={folder}/minidlna\nlog_dir={folder}/minidlna\n"
        f"port={MINIDLNA.port}\nnetwork_interface={INTERFACE}\ninotify=no\n"
    )
    with running_minidlna(folder):
        time.sleep(3)  # It marks its database as complete only after the last file.
    run_ister(folder / "ister", "library", "add", "media", media, "--type", "music", "--dlna")
    run_ister(folder / "ister", "scan", "--quick")


def compare(folder: Path) -> None:
    ours, theirs = [], []
    for _ in range(ROUNDS):
        with running_minidlna(folder):
            theirs.append(measure(MINIDLNA))
        with running(*ISTER, "web", env=environment(folder / "ister")):
            wait_until(lambda: ISTER_MUSIC.count("tracks") == TRACKS)
            ours.append(measure(ISTER_MUSIC))
    print_head("Work", "minidlna, ms", "Ister, ms", "Ratio")
    for name in ours[0]:
        their_ms, our_ms = (median(each[name] for each in rounds) for rounds in (theirs, ours))
        print_row(name, f"{their_ms:.2f}", f"{our_ms:.2f}", f"{their_ms / our_ms:.1f}")


def playlists(folder: Path) -> None:
    print_head("Playlist", "Browsable after the start of `serve`")
    for count in 10_000, 100_000:
        channels = (f"#EXTINF:-1,Channel {n}\nhttp://127.0.0.1:9/{n}.ts\n" for n in range(count))
        (folder / "media.m3u").write_text("#EXTM3U\n" + "".join(channels))
        shutil.rmtree(folder / "iptv", ignore_errors=True)
        run_ister(folder / "iptv", "library", "list")  # Making the database is no part of the wait.
        with running(
            *ISTER, "serve", folder / "media.m3u", "--dlna", env=environment(folder / "iptv")
        ):
            waited_ms = elapsed_ms(
                wait_until, lambda count=count: ISTER_PLAYLIST.count() == count, PATIENCE_S
            )
        print_row(f"{count:,} entries", f"{waited_ms / 1000:.1f} s")


def main() -> None:
    measurements = by_name(compare, playlists)
    options = read_options(__doc__, measurements)
    with Host() as host, host.entered():
        if not (done := options.folder / "media.done").exists():
            prepare(options.folder)
            done.touch()
        for name in () if options.prepare else options.only:
            measurements[name](options.folder)


if __name__ == "__main__":
    main()
