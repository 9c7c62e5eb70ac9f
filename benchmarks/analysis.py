"""Times crop, stills, subtitle extraction and BlurHash beside ffmpeg and the `blurhash` package.

Ister's side runs in this process, as it does in a worker.
"""

import io
import os
import resource
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import blurhash
import numpy as np
from PIL import Image

from benchmarks.command_line import print_head, print_row, read_options
from benchmarks.measuring import elapsed_s, ffmpeg, peak_mib
from ister.media.embedded_subtitles import extract_subtitles
from ister.media.pictures import BLURHASH_SIDE, blurhash_of
from ister.media.subtitles import Cue, to_srt
from scanning.analysis.bars import Crop
from scanning.analysis.frames import CROP_MOMENTS, Slice, examine_frames

RUNS = 3
CLIP_SECONDS = 2
FILM_SECONDS = 640
SUBTITLE_STREAMS, CUES = 8, 1200
PICTURES = {"poster.jpg": (1000, 1500), "backdrop.jpg": (3840, 2160), "cover.png": (1000, 1000)}
MP4 = "1080p.mp4"
FILMS = {
    "1080p.mkv": ("1920x800", "1920:1080", "-c:v libx264 -preset veryfast -b:v 6M"),
    "2160p.mkv": (
        "3840x1600",
        "3840:2160",
        "-c:v libx265 -preset ultrafast -b:v 12M -pix_fmt yuv420p10le -color_trc smpte2084",
    ),
}


def prepare(folder: Path) -> None:
    """Make letterboxed films by repeating a clip, each with subtitle streams, and pictures."""
    step_ms = FILM_SECONDS * 1000 // CUES
    lines = ("Line {} of what is said,\nand its second half.",) * 4 + ("<i>Line {}, far off.</i>",)
    cues = (Cue(n * step_ms, n * step_ms + 400, lines[n % 5].format(n)) for n in range(CUES))
    (folder / "cues.srt").write_bytes(to_srt(cues))
    for name, (picture, frame, encoder) in FILMS.items():
        if not (folder / name).exists():
            clip = folder / "clip.mp4"
            ffmpeg(
                f"-f lavfi -i testsrc2=s={picture}:r=24:d={CLIP_SECONDS}",
                f"-vf noise=alls=8,pad={frame}:-1:-1 {encoder}",
                clip,
            )
            ffmpeg(
                *(f"-stream_loop {FILM_SECONDS // CLIP_SECONDS - 1} -i", clip),
                *("-i", folder / "cues.srt", "-map 0 " + "-map 1 " * SUBTITLE_STREAMS),
                *("-c copy", folder / name),
            )
    if not (folder / MP4).exists():
        ffmpeg("-i", folder / "1080p.mkv", "-map 0 -c copy -c:s mov_text", folder / MP4)
    random = np.random.default_rng(1)
    for name, size in PICTURES.items():
        blots = Image.fromarray(random.integers(0, 256, (300, 300, 3), "uint8"))
        blots.resize(size).save(folder / name, quality=85)


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(work: Callable[[], object], runs: int) -> tuple[float, float]:
    """Return the least wall-clock and CPU seconds."""
    timings = []
    for _ in range(runs):
        before = cpu_seconds()
        timings.append((elapsed_s(work), cpu_seconds() - before))
    return min(wall for wall, _ in timings), min(cpu for _, cpu in timings)


def compare(
    name: str, ours: Callable[[], object], theirs: Callable[[], object], runs: int = RUNS
) -> None:
    (wall, cpu), (peer_wall, peer_cpu) = measure(ours, runs), measure(theirs, runs)
    ratios = f"{peer_wall / wall:.1f}", f"{peer_cpu / cpu:.1f}"
    print_row(name, f"{wall:.3f}", f"{peer_wall:.3f}", *ratios)


def on_file(path: Path, work: Callable[..., object], *arguments: object) -> object:
    with path.open("rb") as stream:
        return work(stream, *arguments)


def ffmpeg_crop(path: Path) -> None:
    """The cheapest use of cropdetect: one keyframe at each moment."""
    for number in range(CROP_MOMENTS):
        moment = FILM_SECONDS * (number + 0.5) / CROP_MOMENTS
        ffmpeg(
            *(f"-skip_frame nokey -noaccurate_seek -ss {moment} -i", path),
            "-an -sn -vf cropdetect=skip=0 -frames:v 1 -f null -",
        )


def ffmpeg_subtitles(path: Path, output: Path) -> None:
    targets = [(f"-map 0:s:{n} -c:s srt", output / f"{n}.srt") for n in range(SUBTITLE_STREAMS)]
    ffmpeg("-i", path, *(argument for target in targets for argument in target))


def package_blurhash(data: bytes) -> str:
    image = Image.open(io.BytesIO(data)).convert("RGB")
    image.thumbnail((BLURHASH_SIDE, BLURHASH_SIDE))
    return blurhash.encode(np.asarray(image).tolist(), 4, 3)


def compare_frames(path: Path, output: Path) -> None:
    crop = partial(on_file, path, examine_frames)
    compare(f"crop {path.name}", crop, partial(ffmpeg_crop, path), runs=1)
    whole = Crop(0, 0, *map(int, FILMS[path.name][1].split(":")))
    still = (f"-ss {FILM_SECONDS / 2} -i", path, "-frames:v 1 -vf scale=1920:-2 -q:v 3")
    compare(
        f"still {path.name}",
        partial(on_file, path, examine_frames, [Slice()], whole),
        partial(ffmpeg, *still, output / "still.jpg"),
    )


def compare_subtitles(path: Path, output: Path) -> None:
    """A Matroska file that is not local is read whole."""
    places = {"": True} if path.name == MP4 else {"": True, ", read whole": False}
    for place, is_local in places.items():
        compare(
            f"subtitles {path.name}{place}",
            partial(on_file, path, partial(extract_subtitles, seeks_are_cheap=is_local)),
            partial(ffmpeg_subtitles, path, output),
        )


def main() -> None:
    options = read_options(__doc__, [*FILMS, MP4, *PICTURES])
    prepare(options.folder)
    if options.prepare:
        return
    print_head("Work", "Ister, s", "Peer, s", "Times faster", "Times less CPU")
    for name in options.only:
        path = options.folder / name
        if name in PICTURES:
            data = path.read_bytes()
            compare(f"blurhash {name}", partial(blurhash_of, data), partial(package_blurhash, data))
            continue
        with tempfile.TemporaryDirectory() as output:
            if name in FILMS:
                compare_frames(path, Path(output))
            compare_subtitles(path, Path(output))
    print(f"\nPeak memory of Ister: {peak_mib(os.getpid())} MiB")


if __name__ == "__main__":
    main()
