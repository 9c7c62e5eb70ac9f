"""Times the scan's readers on a small and a large file of each kind, with their peak memory.

    python -m benchmarks.documents FOLDER [--prepare]

The inputs, about 1.5 GB, are made in FOLDER once. Each is read in a process of its own.
"""

import argparse
import os
import re
import statistics
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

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


def measure(path: Path) -> tuple[float, float]:
    """Return the median milliseconds to open and read the file, and the process's peak in MB."""
    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        with path.open("rb") as stream:
            read(FileRole.MEDIA, path.name, stream)
        seconds.append(time.perf_counter() - start)
    # getrusage would count what the parent used before this process began.
    [peak_kb] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return statistics.median(seconds) * 1000, int(peak_kb) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--prepare", action="store_true", help="only make the inputs")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name, write in INPUTS.items():
        if not (arguments.folder / name).exists():
            write(arguments.folder / name)
    if arguments.prepare:
        return
    print("| File | ms to read | Peak MB |\n|---|---|---|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in INPUTS:
            milliseconds, peak_mb = pool.submit(measure, arguments.folder / name).result()
            print(f"| {name} | {milliseconds:.3f} | {peak_mb:.0f} |")


if __name__ == "__main__":
    main()
