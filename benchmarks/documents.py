"""Times the scan's readers on a small and a large file of each kind, with their peak memory.

The inputs, about 1.5 GB, are made in FOLDER once. Each is read in a process of its own.
"""

import os
import statistics
import zipfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from benchmarks.command_line import print_head, print_row, read_options
from benchmarks.measuring import elapsed_ms, peak_mib
from ister.catalog.kinds import FileRole
from scanning.readers import read

MB = 1_000_000
PARTS = 200
RUNS = 200
TAGS = {"title": "Título", "artist": "Ann Lee", "album": "Harbour", "album_artist": "Ann Lee"}
TAGS |= {"number": "3/12", "disc": "1", "released": "2001", "genre": "Folk"}


def add_parts(path: Path, pattern: str, size: int) -> None:
    with zipfile.ZipFile(path, "a") as archive:
        for number in range(PARTS):
            archive.writestr(pattern.format(number), os.urandom(size // PARTS))


def write_epub(path: Path, size: int) -> None:
    from tests.support import media

    item = '<item id="a{0}" href="{0}.mp3" media-type="audio/mpeg"/>'
    media.write_epub(path, overlays=True, manifest="".join(map(item.format, range(PARTS))))
    add_parts(path, "OEBPS/{}.mp3", size)


def write_cbz(path: Path, size: int) -> None:
    from tests.support import media

    media.write_cbz(path, pages=0, comic_info={"Series": "Harbour", "Number": 1})
    add_parts(path, "{}.jpg", size)


def write_pdf(path: Path, size: int) -> None:
    import pymupdf

    with pymupdf.open() as document:
        for _ in range(PARTS):
            page, content = document.new_page(), document.get_new_xref()
            document.update_object(content, "<<>>")
            document.update_stream(content, os.urandom(size // PARTS), compress=False)
            page.set_contents(content)
        document.save(path)


def write_track(path: Path, size: int) -> None:
    from tests.support import media

    media.write_audio(path, seconds=5, cover=os.urandom(size), **TAGS)


def write_film(path: Path) -> None:
    from tests.support import media

    media.write_video(path, seconds=5, audio_languages=["eng"], title="Harbour")


INPUTS: dict[str, Callable[[Path], None]] = {
    **{
        f"{size} MB.{extension}": partial(write, size=size * MB)
        for extension, write in (("epub", write_epub), ("cbz", write_cbz), ("pdf", write_pdf))
        for size in (5, 500)
    },
    **{
        f"{size} MB of cover.{extension}": partial(write_track, size=size * MB)
        for extension in ("mp3", "flac", "m4a", "opus")
        for size in (0, 5)
    },
    "film.mkv": write_film,
    "film.mp4": write_film,
}


def measure(path: Path) -> tuple[float, int]:
    """Return the median milliseconds to open and read the file, and the process's peak in MiB."""

    def read_once() -> None:
        with path.open("rb") as stream:
            read(FileRole.MEDIA, path.name, stream)

    return statistics.median(elapsed_ms(read_once) for _ in range(RUNS)), peak_mib(os.getpid())


def main() -> None:
    options = read_options(__doc__, INPUTS)
    for name in options.only:
        if not (options.folder / name).exists():
            INPUTS[name](options.folder / name)
    if options.prepare:
        return
    print_head("File", "ms to read", "Peak MiB")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in options.only:
            milliseconds, peak = pool.submit(measure, options.folder / name).result()
            print_row(name, f"{milliseconds:.3f}", peak)


if __name__ == "__main__":
    main()
