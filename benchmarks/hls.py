"""Times HLS from a running `ister serve` beside ffmpeg at equal settings.

The inputs are made in FOLDER once. Ister's time starts with an empty cache, and includes the
master playlist, the media playlist and the transfer. Each figure is the median of its runs.
"""

import re
import shutil
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.command_line import print_head, print_row, read_options
from benchmarks.measuring import elapsed_s, ffmpeg
from benchmarks.servers import fetch
from ister.streaming.hls.h264 import SOFTWARE
from ister.streaming.hls.making.audio import ENCODER_OPTIONS
from ister.streaming.hls.outline import VIDEO_QUALITIES
from tests.support.client import Client
from tests.support.installation import Installation, wait_until

FILM_S = 41 * 60
MINUTE_40 = 40 * 60

_NOISY = "-f lavfi -i anoisesrc=c=pink:r=48000:d=10"
# Ten seconds with one keyframe, repeated to the length of a film.
CLIPS = {
    "film.mkv": f"-f lavfi -i testsrc2=s=1920x1080:r=24:d=10 {_NOISY} -vf noise=alls=6 "
    "-c:v libx264 -preset veryfast -b:v 3M -g 240 -sc_threshold 0 -c:a eac3 -ac 6",
    "hdr.mkv": "-f lavfi -i testsrc2=s=1920x1080:r=24:d=2 -c:v libx265 -preset ultrafast -b:v 1M "
    "-pix_fmt yuv420p10le -color_trc smpte2084 -color_primaries bt2020 -colorspace bt2020nc",
    "book.mp3": f"{_NOISY} -ac 2 -b:a 128k",
}


def _flags(options: dict[str, str]) -> str:
    return " ".join(f"-{name} {value}" for name, value in options.items())


_X264 = f"-map 0:v -c:v libx264 {_flags(SOFTWARE.options_for(VIDEO_QUALITIES['720p']))}"
_VIDEO = f"{_X264} -force_key_frames expr:gte(t,n_forced*4) -vf scale=1280:720"
_HDR = f"{_VIDEO},zscale=t=linear,tonemap=mobius,zscale=p=709:t=709:m=709,format=yuv420p"
_AUDIO = f"-map 0:a -c:a aac -ac 2 -b:a 192k {_flags(ENCODER_OPTIONS)}"
_COPY = "-map 0:v -c copy"


@dataclass(frozen=True, slots=True)
class Case:
    file: str
    rendition: str
    ffmpeg: str
    position_s: float = 0
    segments: int = 1
    runs: int = 3


CASES = {
    "720p-start": Case("film.mkv", "video_720p", _VIDEO),
    "720p-seek": Case("film.mkv", "video_720p", _VIDEO, MINUTE_40),
    "720p-sustained": Case("film.mkv", "video_720p", _VIDEO, segments=6, runs=1),
    "hdr-start": Case("hdr.mkv", "video_720p", _HDR, runs=1),
    "copy-start": Case("film.mkv", "video_copy", _COPY),
    "copy-seek": Case("film.mkv", "video_copy", _COPY, MINUTE_40),
    "audio-start": Case("film.mkv", "audio_1_192k", _AUDIO),
    "audio-seek": Case("film.mkv", "audio_1_192k", _AUDIO, MINUTE_40),
    "audio-sustained": Case("film.mkv", "audio_1_192k", _AUDIO, segments=20, runs=1),
    "mp3-start": Case("book.mp3", "audio_0_192k", _AUDIO),
    "mp3-seek": Case("book.mp3", "audio_0_192k", _AUDIO, MINUTE_40),
}


def prepare(folder: Path) -> None:
    for name, recipe in CLIPS.items():
        if not (folder / name).exists():
            with tempfile.TemporaryDirectory() as scratch:
                ffmpeg(recipe, clip := Path(scratch, name))
                ffmpeg("-stream_loop -1 -i", clip, f"-c copy -t {FILM_S}", folder / name)


def time_ister(client: Client, file_id: str, case: Case) -> tuple[float, float, float]:
    """Return the seconds taken, and the start and length of what was fetched."""

    def get(name: str) -> bytes:
        return fetch(client, "GET", f"/hls/{file_id}/{name}")

    began = time.perf_counter()
    get("master.m3u8")
    listed = re.findall(r"#EXTINF:(.+),\n(.+)", get(f"stream_{case.rendition}.m3u8").decode())
    start_s, first = 0.0, 0
    while start_s + float(listed[first][0]) <= case.position_s:
        start_s, first = start_s + float(listed[first][0]), first + 1
    wanted = listed[first : first + case.segments]
    for _, name in wanted:
        get(name)
    return time.perf_counter() - began, start_s, sum(float(length) for length, _ in wanted)


def cool_down(installation: Installation) -> None:
    """End the encoders, which read ahead, and empty the cache."""
    for process in psutil.Process(installation.process.pid).children(recursive=True):
        if "forkserver" in " ".join(process.cmdline()) and process.children():
            encoders = process.children()
            for encoder in encoders:
                encoder.kill()
            psutil.wait_procs(encoders)
            break
    shutil.rmtree(installation.data_dir / "streams", ignore_errors=True)


def compare(folder: Path, names: list[str], scratch: Path) -> None:
    with Installation(scratch) as installation:
        installation.run("scan", folder, "--type", "folder", "--quick")
        ids = {row["path"]: row["id"] for row in installation.files()}
        client = installation.serve()
        wait_until(lambda: psutil.cpu_percent(1) < 25)
        print_head("Case", "Ister, s", "ffmpeg, s", "Ister / ffmpeg")
        for name in names:
            case, ours, theirs = CASES[name], [], []
            for _ in range(case.runs):
                took_s, start_s, length_s = time_ister(client, ids[case.file], case)
                ours.append(took_s)
                cool_down(installation)
                source = (f"-ss {start_s} -t {length_s} -i", folder / case.file)
                theirs.append(elapsed_s(ffmpeg, *source, case.ffmpeg, scratch / "segment.ts"))
            mine, other = statistics.median(ours), statistics.median(theirs)
            print_row(name, f"{mine:.3f}", f"{other:.3f}", f"{mine / other:.2f}")


def main() -> None:
    options = read_options(__doc__, CASES)
    prepare(options.folder)
    if not options.prepare:
        with tempfile.TemporaryDirectory() as scratch:
            compare(options.folder, options.only, Path(scratch))


if __name__ == "__main__":
    main()
