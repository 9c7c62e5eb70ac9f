"""Times the commands on libraries of awkward shapes, each at two sizes.

Four times the files may cost four times the CPU; anything quadratic shows as more.
`--scale` multiplies the numbers of files. Run `--prepare` first: making inputs raises the peaks.
"""

import io
import os
import random
import resource
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from benchmarks.command_line import print_head, print_row, read_options
from benchmarks.libraries import words
from benchmarks.measuring import run_ister
from benchmarks.scan import minidlna_scan, warm
from tests.support.media import (
    write_audio,
    write_bytes,
    write_cbz,
    write_epub,
    write_picture,
    write_video,
)

GROWTH = 4
SIDECARS = (".srt", ".nfo", ".jpg")
SUBTITLES = b"1\n00:00:00,000 --> 00:00:01,000\nHello\n"


def write_track(path: Path, n: int, rng: random.Random, **tags: object) -> None:
    usual = {"title": words(rng), "artist": f"Artist {n // 50}", "album": f"Album {n // 10}"}
    write_audio(path, number=n % 10 + 1, **usual | tags)


def write_with_sidecars(stem: Path, element: str, rng: random.Random) -> None:
    write_video(Path(f"{stem}.mkv"))
    write_bytes(Path(f"{stem}.en.srt"), SUBTITLES)
    nfo = f"<{element}><title>{words(rng)}</title><plot>{words(rng, 20)}</plot></{element}>"
    write_bytes(Path(f"{stem}.nfo"), nfo.encode())


def long_tags(root: Path, count: int, rng: random.Random) -> None:
    for n in range(count):
        tags = {
            "title": f"{words(rng, 20)} " * 20,
            "artist": " & ".join(words(rng) for _ in range(40)),
            "genre": [words(rng, 2) for _ in range(40)],
            "lyrics": f"{words(rng, 20)}\n" * 400,
        }
        write_track(root / f"{n // 10}/{n}.flac", n, rng, **tags)


def big_covers(root: Path, count: int, rng: random.Random) -> None:
    noise = io.BytesIO()
    Image.frombytes("RGB", (2000, 2000), rng.randbytes(12_000_000)).save(noise, "JPEG", quality=90)
    for n in range(count):
        name = f"{n // 10}/{n}.{'flac' if n // 10 % 2 else 'mp3'}"
        write_track(root / name, n, rng, cover=noise.getvalue())


def flat_tracks(root: Path, count: int, rng: random.Random) -> None:
    for n in range(count):
        write_track(root / f"All/{n}.mp3", n, rng)


def flat_films(root: Path, count: int, rng: random.Random) -> None:
    for n in range(count // 5):
        name = f"{words(rng, 4)} ({rng.randint(1960, 2025)})"
        write_with_sidecars(root / "All" / name, "movie", rng)
        write_picture(root / f"All/{name}-poster.jpg")
        write_bytes(root / f"All/Left over {n}.srt", SUBTITLES)


def deep_tree(root: Path, count: int, rng: random.Random) -> None:
    for n in range(count):
        write_track(root.joinpath(f"Top {n // 25}", *["deeper"] * (n % 25), "1.mp3"), n, rng)


def long_show(root: Path, count: int, rng: random.Random) -> None:
    write_picture(root / "Harbour/poster.jpg")
    for n in range(1, count // 3 + 1):
        write_with_sidecars(root / f"Harbour/Season 1/Harbour S01E{n:04}", "episodedetails", rng)


def books(root: Path, count: int, rng: random.Random) -> None:
    for n in range(count):
        title, author = f"{words(rng)} {n}", f"Author {n // 20}"
        series = {"series": f"Saga {n // 5}", "series_index": n % 5 + 1} if n // 5 % 2 else {}
        write_epub(root / author / f"{title}.epub", title=title, author=author, **series)


def comics(root: Path, count: int, rng: random.Random) -> None:
    for n in range(count):
        write_cbz(root / f"Saga {n // 500}/Saga {n // 500} v{n % 500 + 1:03}.cbz")


def roms(root: Path, count: int, rng: random.Random) -> None:
    for _ in range(count):
        write_bytes(root / f"snes/{words(rng, 4)} (Europe).sfc", b"rom")


@dataclass(frozen=True, slots=True)
class Shape:
    write: Callable[[Path, int, random.Random], None]
    library_type: str
    file_count: int


SHAPES = {
    shape.write.__name__: shape
    for shape in (
        Shape(long_tags, "music", 400),
        Shape(big_covers, "music", 80),
        Shape(flat_tracks, "music", 10_000),
        Shape(flat_films, "movie", 10_000),
        Shape(deep_tree, "music", 2_000),
        Shape(long_show, "show", 3_000),
        Shape(books, "book", 4_000),
        Shape(comics, "comic", 4_000),
        Shape(roms, "game", 10_000),
    )
}


def library(folder: Path, name: str, file_count: int) -> Path:
    root = folder / f"{name}-{file_count}"
    if not (done := root.with_suffix(".done")).exists():
        SHAPES[name].write(root, file_count, random.Random(1))
        done.touch()
    return root


def steps(root: Path, library_type: str) -> Iterator[tuple[object, ...]]:
    """Yield the command of each column, having changed the files for it. They end as they were."""
    scan = ("scan", root, "--type", library_type, "--library", "Shape", "--quick")
    yield scan
    top = min(root.iterdir())
    media = next(path for path in top.rglob("*.*") if path.suffix not in SIDECARS)
    added = Path(shutil.copy(media, media.with_stem("New S02E01")))
    try:
        yield scan
    finally:
        added.unlink()
    renamed = top.rename(top.with_name("Super Nintendo"))
    try:
        yield scan
    finally:
        renamed.rename(top)
    yield "files", "--json"
    yield "library", "remove", "Shape"


def cpu_of_children_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(folder: Path, name: str, file_count: int) -> None:
    data, cells = folder / "data", []
    if "ISTER_DATABASE_URL" not in os.environ:  # That database knows this folder as its node.
        shutil.rmtree(data, ignore_errors=True)
    run_ister(data, "library", "list")
    for command in steps(warm(library(folder, name, file_count)), SHAPES[name].library_type):
        before_s = cpu_of_children_s()
        cost = run_ister(data, *command)
        cells.append(
            f"{cost.seconds:.1f}; {cpu_of_children_s() - before_s:.1f}; {cost.peak_mb:.0f}"
        )
    peer_s = minidlna_scan(folder, warm(library(folder, name, file_count)), fresh=True)
    print_row(name, f"{file_count:,}", f"{peer_s:.1f}", *cells)


def main() -> None:
    options = read_options(__doc__, SHAPES, scale=1)
    if not options.prepare:
        print("Seconds; CPU seconds of the command, without its decoders; its peak MB.")
        scans = ("First scan", "One new file", "Top folder renamed")
        print_head("Shape", "Files", "MiniDLNA", *scans, "`files --json`", "`library remove`")
    for name in options.only:
        largest = SHAPES[name].file_count * options.scale
        for file_count in largest // GROWTH, largest:
            (library if options.prepare else measure)(options.folder, name, file_count)


if __name__ == "__main__":
    main()
