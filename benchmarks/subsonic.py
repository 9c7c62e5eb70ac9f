"""OpenSubsonic beside supysonic: the same files, through py-sonic, in turns.

Both run on SQLite. Each call asks for another page or album, as a person who browses does.
"""

import random
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit

import libsonic

from benchmarks.command_line import print_head, print_row, read_options
from benchmarks.libraries import make_music
from benchmarks.measuring import elapsed_ms, ister_output, run_ister
from benchmarks.servers import add_user, serving
from tests.support.supysonic import supysonic

PAGE = 500
SCREEN = 50
USER = "listener"
Measurement = Callable[["Server", int], object]


class Server:
    def __init__(self, port: int, password: str) -> None:
        # supysonic knows no token sign-in.
        self.app = libsonic.Connection("http://127.0.0.1", USER, password, port, legacyAuth=True)
        self.albums = sorted(self.everything("album"), key=lambda a: (a["name"], a["artist"]))

    def album_list(self, order: str, size: int, turn: int) -> None:
        offset = turn * size % max(len(self.albums) - size, 1)
        page = self.app.getAlbumList2(order, size, offset)["albumList2"]["album"]
        assert len(page) == min(size, len(self.albums))

    def album(self, turn: int) -> None:
        wanted = self.albums[turn * 7 % len(self.albums)]
        assert len(self.app.getAlbum(wanted["id"])["album"]["song"]) == wanted["songCount"]

    def everything(self, noun: str) -> list[Any]:
        found: list[Any] = []
        while True:
            asked = {"artistCount": 0, "albumCount": 0, "songCount": 0}
            asked |= {f"{noun}Count": PAGE, f"{noun}Offset": len(found)}
            page = self.app.search3("", **asked)["searchResult3"].get(noun, [])
            found += page
            if len(page) < PAGE:
                return found

    def sync(self, turn: int) -> None:
        *_, songs = map(self.everything, ("artist", "album", "song"))
        assert len({song["id"] for song in songs}) == sum(a["songCount"] for a in self.albums)


# With how often each is timed.
MEASUREMENTS: dict[str, tuple[Measurement, int]] = {
    f"{PAGE} albums by name": (lambda s, n: s.album_list("alphabeticalByName", PAGE, n), 5),
    f"{SCREEN} albums by name": (lambda s, n: s.album_list("alphabeticalByName", SCREEN, n), 20),
    f"{SCREEN} newest albums": (lambda s, n: s.album_list("newest", SCREEN, n), 20),
    "One album": (Server.album, 100),
    "All artists": (lambda server, _: server.app.getArtists(), 3),
    "Full sync": (Server.sync, 1),
}


def prepare(folder: Path, track_count: int) -> None:
    done = folder / "done"
    if not done.exists():
        shutil.rmtree(folder, ignore_errors=True)
        make_music(folder / "Music", track_count, random.Random(1))
        add_user(folder / "ister", USER)
        run_ister(folder / "ister", "scan", folder / "Music", "--type", "music", "--quick")
        with peer(folder):
            done.touch()


def peer(folder: Path) -> AbstractContextManager[str]:
    return supysonic(folder / "Music", folder / "supysonic", {USER: USER})


@contextmanager
def both(folder: Path) -> Iterator[tuple[Server, Server]]:
    password = ister_output(folder / "ister", "user", "app-password", USER).strip()
    with (
        peer(folder) as url,
        serving(folder / "ister", "web", "") as (client, _),
    ):
        yield Server(client.port, password), Server(urlsplit(url).port or 0, USER)


def main() -> None:
    options = read_options(__doc__, tracks=20_000)
    folder = options.folder / str(options.tracks)
    prepare(folder, options.tracks)
    if options.prepare:
        return
    with both(folder) as servers:
        print_head(f"{options.tracks:,} tracks", "Ister, ms", "supysonic, ms", "Ratio")
        for name, (work, turns) in MEASUREMENTS.items():
            timings = [[elapsed_ms(work, one, turn) for one in servers] for turn in range(turns)]
            ours, theirs = map(median, zip(*timings, strict=True))
            print_row(name, f"{ours:,.1f}", f"{theirs:,.1f}", f"{theirs / ours:.1f}x")


if __name__ == "__main__":
    main()
