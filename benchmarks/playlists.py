"""Times `ister scan` on playlists: IPTV lists of growing size, nested lists, and album lists."""

import tempfile
import time
from pathlib import Path

from benchmarks.command_line import by_name, print_head, print_row, read_options
from benchmarks.measuring import (
    run_ister,
)
from tests.support.media import write_audio
from tests.support.stand_ins import WebStandIn

NESTED_LISTS, NESTED_DELAY_S = 200, 0.1
ALBUMS, TRACKS = 500, 4


def channels(count: int, extension: str, first: int = 0) -> str:
    return "#EXTM3U\n" + "".join(
        f'#EXTINF:-1 tvg-id="c{n}" group-title="News, {n % 50}",Chaîne {n}\n'
        f"/live/{n}.{extension}?token={n:032x}\n"
        for n in range(first, first + count)
    )


def report(name: str, scratch: Path, location: object) -> None:
    data = Path(tempfile.mkdtemp(dir=scratch))
    run_ister(data, "library", "list")  # Makes the database, which is no part of the work.
    first, again = (run_ister(data, "scan", location, "--quick") for _ in range(2))
    print_row(name, f"{first.seconds:.2f}", f"{again.seconds:.2f}", f"{first.peak_mb:.0f}")


def iptv(scratch: Path) -> None:
    for count, extension in (10_000, "ts"), (100_000, "ts"), (100_000, "m3u8"):
        routes = {"/tv.m3u": channels(count, extension), "*": "#EXT-X-VERSION:3"}
        with WebStandIn(routes) as web:
            report(f"{count:,} .{extension} channels", scratch, web.url("/tv.m3u"))


def nested(scratch: Path) -> None:
    def slow_list(_: object) -> str:
        time.sleep(NESTED_DELAY_S)
        return channels(50, "ts")

    index = "\n".join(f"{n}.m3u" for n in range(NESTED_LISTS))
    with WebStandIn({"/all.m3u": index, "*": slow_list}) as web:
        name = f"{NESTED_LISTS} nested lists, {NESTED_DELAY_S} s away"
        report(name, scratch, web.url("/all.m3u"))


def albums(scratch: Path) -> None:
    root = scratch / "Music"
    names = [f"{n:02} Song.mp3" for n in range(1, TRACKS + 1)]
    folders = [root / f"Artist {n // 5}" / f"Album {n}" for n in range(ALBUMS)]
    for folder in folders:
        for name in names:
            write_audio(folder / name)
    report(f"{ALBUMS} albums", scratch, root)
    for folder in folders:
        (folder / "album.m3u").write_text("\n".join(names))
    report("The same with a playlist each", scratch, root)


def main() -> None:
    measurements = by_name(iptv, nested, albums)
    options = read_options(__doc__, measurements)
    if options.prepare:  # Its inputs are quick to make, and change while it runs.
        return
    print_head("Source", "First scan, s", "Again, s", "Peak, MB")
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        for name in options.only:
            measurements[name](Path(scratch))


if __name__ == "__main__":
    main()
