"""Times `ister scan --quick`, as a whole process, beside MiniDLNA in a network namespace."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil

from benchmarks.command_line import by_name, print_head, print_row, read_options
from benchmarks.libraries import make_library
from benchmarks.measuring import Cost, run_ister, run_process
from benchmarks.slow_disk import make_image, mounted_slowly
from tests.support.media import write_bytes, write_sfo
from tests.support.namespaces import INTERFACE, Host

RUNS = 3
LIBRARY_TYPES = {"Music": "music", "TV": "show", "Movies": "movie", "Games": "game"}
TINY, SMALL, LARGE, HUGE = 2000, 20_000, 100_000, 200_000
SLOW, PADDED_BYTES = 1_000, 2_000_000


def library(folder: Path, file_count: int) -> Path:
    return make_library(folder / f"library-{file_count}", file_count)


def warm(media: Path, *, contents: bool = True) -> Path:
    """Bring a library into the page cache, so that neither side pays for the other's disk."""
    for folder, _, names in os.walk(media):
        for name in names:
            (Path.read_bytes if contents else Path.stat)(Path(folder, name))
    return media


def evict(media: Path) -> None:
    """Take the files' contents out of the page cache, as they are before a real first scan."""
    for path in media.rglob("*.*"):
        if path.is_file():
            with path.open() as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def ister_scan(folder: Path, media: Path, *, fresh: bool) -> Cost:
    """Time a scan. A fresh one is the first after `library add` has made the database."""
    data = folder / f"{media.name}-ister"
    if fresh:
        shutil.rmtree(data, ignore_errors=True)
    if not data.exists():
        for name, library_type in LIBRARY_TYPES.items():
            if (location := media if media.name == name else media / name).exists():
                run_ister(data, "library", "add", name, location, "--type", library_type)
    return run_ister(data, "scan", "--quick")


def minidlna_scan(folder: Path, media: Path, *, fresh: bool) -> float:
    """Return the seconds from its start to the line that it logs when its scan is over."""
    data = folder / f"{media.name}-minidlna"
    if fresh:
        shutil.rmtree(data, ignore_errors=True)
    settings = f"media_dir={media}\ndb_dir={data}\nlog_dir={data}\ninotify=no\n"
    settings += f"network_interface={INTERFACE}\n"
    if not fresh:  # Only this level logs the end of a rescan. It adds no line for a folder.
        settings += "log_level=general=warn,scanner=info\n"
    config = write_bytes(data / "minidlna.conf", settings.encode())
    log = write_bytes(data / "minidlna.log", b"")
    command = ["minidlnad", "-S", "-f", config, "-P", data / "pid", "-R" if fresh else "-r"]
    last_words = b" finished (" if fresh else b"Rescan completed"
    with Host() as host, log.open("rb") as lines:
        started = time.perf_counter()
        with subprocess.Popen(host.command(*command)) as process:
            logged = b""
            while last_words not in logged:
                assert process.poll() is None, "minidlnad stopped before its scan was over"
                time.sleep(0.02)
                logged = logged[-100:] + lines.read()
            seconds = time.perf_counter() - started
            while psutil.Process(process.pid).children():  # Its scanner still has to sign off.
                time.sleep(0.1)
            process.terminate()
    return seconds


def row(work: str, ours: list[float], peer: str, theirs: list[float]) -> None:
    own, other = statistics.median(ours), statistics.median(theirs)
    print_row(work, f"{own:.2f} s", f"{peer} {other:.2f} s", f"{other / own:.2f}x")


def beside_minidlna(
    work: str, folder: Path, media: Path, before: Callable[[Path], object], *, fresh: bool
) -> None:
    ours, theirs = [], []
    for _ in range(RUNS):
        before(media)
        ours.append(ister_scan(folder, media, fresh=fresh).seconds)
        before(media)
        theirs.append(minidlna_scan(folder, media, fresh=fresh))
    row(work, ours, "MiniDLNA", theirs)


def first(folder: Path) -> None:
    media = library(folder, SMALL)
    beside_minidlna(f"First scan, {SMALL:,} files", folder, media, warm, fresh=True)
    beside_minidlna("The same, not in the page cache", folder, media, evict, fresh=True)


def tiny(folder: Path) -> None:
    beside_minidlna(f"First scan, {TINY:,} files", folder, library(folder, TINY), warm, fresh=True)


def rescan(folder: Path) -> None:
    media = library(folder, LARGE)
    ister_scan(folder, media, fresh=False)
    if not (folder / f"{media.name}-minidlna").exists():
        minidlna_scan(folder, media, fresh=True)
    listed = partial(warm, contents=False)
    beside_minidlna(f"Unchanged rescan, {LARGE:,} files", folder, media, listed, fresh=False)


def growth(folder: Path) -> None:
    small = ister_scan(folder, warm(library(folder, SMALL)), fresh=True)
    huge = ister_scan(folder, warm(library(folder, HUGE)), fresh=True)
    print_row(
        f"First scan, {HUGE:,} files",
        f"{huge.seconds:.1f} s, {huge.peak_mb:.0f} MB at most",
        f"{SMALL:,} files {small.seconds:.2f} s",
        f"{huge.seconds / small.seconds:.1f}x the time",
    )


def game_tree(folder: Path) -> Path:
    root = folder / "Games"
    tree = root / "ps3/Large (2010)/PS3_GAME"
    if not (tree / "PARAM.SFO").exists():
        for n in range(LARGE):
            write_bytes(tree / f"USRDIR/{n // 5000}/{n // 100}/{n}.bin", b"x")
        write_sfo(tree / "PARAM.SFO")
    return root


def games(folder: Path) -> None:
    root = game_tree(folder)
    ister_scan(folder, root, fresh=True)
    bare = folder / "Bare/Games"
    write_sfo(bare / "ps3/Large (2010)/PS3_GAME/PARAM.SFO")
    run_ister(folder / "bare-ister", "scan", bare, "--quick")
    ours, net, theirs = [], [], []
    for _ in range(3 * RUNS):  # Short, and a difference, so noisier than the others.
        theirs.append(run_process(["du", "-sb", str(root)]).seconds)
        ours.append(ister_scan(folder, root, fresh=False).seconds)
        net.append(ours[-1] - run_ister(folder / "bare-ister", "scan", bare, "--quick").seconds)
    row(f"Rescan, a game tree of {LARGE:,} files", ours, "`du`", theirs)
    row("The same, less a scan of an empty tree", net, "`du`", theirs)


def slow_image(folder: Path) -> Path:
    """Its files are padded, since a disk reads a small file whole in one request."""
    if not (image := folder / "slow.img").exists():
        media = library(folder, SLOW)
        for path in media.rglob("*.*"):
            if path.suffix in (".mp3", ".flac", ".mkv"):
                path.write_bytes(path.read_bytes().ljust(PADDED_BYTES, b"\1"))
        make_image(image, media, SLOW * 3)
    return image


def slow_disk(folder: Path) -> None:
    for work, fresh in (("First scan", True), ("Unchanged rescan", False)):
        with mounted_slowly(slow_image(folder), folder / "slow") as media:
            ours = ister_scan(folder, media, fresh=fresh).seconds
        with mounted_slowly(slow_image(folder), folder / "slow") as media:
            theirs = minidlna_scan(folder, media, fresh=fresh)
        row(f"{work}, {SLOW:,} files on a slow disk", [ours], "MiniDLNA", [theirs])


def start(folder: Path) -> None:
    peer = [sys.executable, "-c", "import django.core.management"]
    for command in (["--help"], ["scan", "--help"], ["library", "list"]):
        ours = [run_ister(folder / "bare-ister", *command).seconds for _ in range(3 * RUNS)]
        theirs = [run_process(peer).seconds for _ in range(3 * RUNS)]
        row(f"`ister {' '.join(command)}`", ours, "Importing Django's commands", theirs)


MEASUREMENTS = by_name(first, tiny, rescan, growth, games, slow_disk, start)


def main() -> None:
    options = read_options(__doc__, MEASUREMENTS)
    if options.prepare:
        for file_count in (TINY, SMALL, LARGE, HUGE):
            library(options.folder, file_count)
        game_tree(options.folder)
        slow_image(options.folder)
        return
    print_head("Work", "Ister", "Peer", "Speed")
    for name in options.only:
        MEASUREMENTS[name](options.folder)


if __name__ == "__main__":
    main()
