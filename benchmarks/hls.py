"""Times HLS from a running `ister serve` beside ffmpeg at equal settings.

The inputs are made in FOLDER once. Ister's time starts with an empty cache, and includes the
master playlist, the media playlist and the transfer. Each figure is the median of its runs.

The targets run alone with `--only hdr-cpu hdr-saturated sound-cpu remux-anywhere`.
"""

import math
import os
import re
import shutil
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE, Popen

import av
import numpy as np
import psutil
from av.video.reformatter import ColorTrc

from benchmarks.command_line import print_head, print_row, read_options
from benchmarks.measuring import elapsed_s, ffmpeg
from benchmarks.servers import fetch
from ister.streaming.hls.h264 import SOFTWARE
from ister.streaming.hls.making.audio import ENCODER_OPTIONS
from ister.streaming.hls.making.tonemap import MAX_CODE, shown_colours
from ister.streaming.hls.outline import VIDEO_QUALITIES
from tests.support.client import Client
from tests.support.installation import Installation, wait_until

FILM_S = 41 * 60
MINUTE_40 = 40 * 60
COMPARED_FRAMES = 12
SEGMENT_FRAMES = 96

_NOISY = "-f lavfi -i anoisesrc=c=pink:r=48000:d=10"
_HDR_2160P = (
    "-f lavfi -i testsrc2=s=960x540:r=24:d=1 -vf hue=s={saturation},format=gbrp,"
    "setparams=color_primaries=bt709:color_trc=bt709,zscale=p=2020:t=smpte2084:m=2020_ncl:npl=400,"
    "format=yuv420p10le,scale=3840:2160,noise=alls=3:allf=t -c:v libx265 -preset ultrafast "
    "-b:v 20M -pix_fmt yuv420p10le -color_trc smpte2084 -color_primaries bt2020 "
    "-colorspace bt2020nc"
)
# Ten seconds with one keyframe, repeated to the length of a film.
CLIPS = {
    "film.mkv": f"-f lavfi -i testsrc2=s=1920x1080:r=24:d=10 {_NOISY} -vf noise=alls=6 "
    "-c:v libx264 -preset veryfast -b:v 3M -g 240 -sc_threshold 0 -c:a eac3 -ac 6",
    "hdr.mkv": "-f lavfi -i testsrc2=s=1920x1080:r=24:d=2 -c:v libx265 -preset ultrafast -b:v 1M "
    "-pix_fmt yuv420p10le -color_trc smpte2084 -color_primaries bt2020 -colorspace bt2020nc",
    "book.mp3": f"{_NOISY} -ac 2 -b:a 128k",
    "hdr-2160p.mkv": _HDR_2160P.format(saturation=0.5),
    "hdr-saturated.mkv": _HDR_2160P.format(saturation=1),
}
CLIPS["scene.mkv"] = CLIPS["film.mkv"]
# CPU time is taken over a whole file, since an encoder reads ahead.
SHORT_S = {"hdr-2160p.mkv": 8, "hdr-saturated.mkv": 8, "scene.mkv": 20}


def _flags(options: dict[str, str]) -> str:
    return " ".join(f"-{name} {value}" for name, value in options.items())


_X264 = f"-map 0:v -c:v libx264 {_flags(SOFTWARE.options_for(VIDEO_QUALITIES['720p']))}"
_VIDEO = f"{_X264} -force_key_frames expr:gte(t,n_forced*4) -vf scale=1280:720"
_TONE_MAP = "zscale=t=linear,tonemap=mobius,zscale=p=709:t=709:m=709,format=yuv420p"
_HDR = f"{_VIDEO},{_TONE_MAP}"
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


def prepare(folder: Path, names: list[str]) -> None:
    for name in {CASES[name].file if name in CASES else TARGETS[name][0] for name in names}:
        if not (folder / name).exists():
            with tempfile.TemporaryDirectory() as scratch:
                ffmpeg(CLIPS[name], clip := Path(scratch, name))
                length = f"-c copy -t {SHORT_S.get(name, FILM_S)}"
                ffmpeg("-stream_loop -1 -i", clip, length, folder / name)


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


@dataclass(frozen=True, slots=True)
class Bench:
    installation: Installation
    client: Client
    file_id: str
    path: Path
    scratch: Path

    def cpu_s(self, *renditions: str) -> tuple[float, bytes]:
        """Return what the web process and its encoders spend on renditions, and their segments."""
        cool_down(self.installation)
        before_s, data = self._spent_s(), b""
        for rendition in renditions:
            listed = re.findall("seg_.+", self._get(f"stream_{rendition}.m3u8").decode())
            data += b"".join(map(self._get, listed))
        time.sleep(0.5)  # The last encoder ends, and is counted with its parent.
        return self._spent_s() - before_s, data

    def _get(self, name: str) -> bytes:
        return fetch(self.client, "GET", f"/hls/{self.file_id}/{name}")

    def _spent_s(self) -> float:
        family = psutil.Process(self.installation.process.pid).children(recursive=True)
        forker = next(one for one in family if "forkserver" in " ".join(one.cmdline()))
        return sum(sum(one.cpu_times()[:4]) for one in (forker, forker.parent()) if one)


def hdr_cpu(bench: Bench) -> None:
    ours_s, data = bench.cpu_s("video_720p")
    (ours := bench.scratch / "ours.ts").write_bytes(data)
    theirs, exact = bench.scratch / "theirs.ts", bench.scratch / "exact.nut"
    before = os.times()
    ffmpeg("-i", bench.path, _HDR, theirs)
    theirs_s = sum(os.times()[2:4]) - sum(before[2:4])
    figures = f"{ours_s:.1f} CPU-s; ffmpeg {theirs_s:.1f}: 1/{theirs_s / ours_s:.2f}"
    print_row(f"2160p HDR10 to 720p SDR, {bench.path.name}", figures, "1/1.8")
    # For quality, ffmpeg's chain gets our tone curve. The exact picture is mapped at full size.
    to_yuv = "-pix_fmt yuv420p -vf zscale=m=709:r=tv"
    _map_exactly(bench.path, (1280, 720), SEGMENT_FRAMES, f"{_X264} {to_yuv}", theirs)
    exactly = f"-c:v ffv1 {to_yuv}:w=1280:h=720:f=lanczos"
    _map_exactly(bench.path, (3840, 2160), COMPARED_FRAMES, exactly, exact)
    figures = f"{_psnr_db(ours, exact):.1f} dB; ffmpeg {_psnr_db(theirs, exact):.1f} dB"
    print_row("Its PSNR against the exact picture", figures, "Equal")


def _map_exactly(source: Path, size: tuple[int, int], frames: int, coding: str, made: Path) -> None:
    """Have ffmpeg scale to RGB and encode, with our curve applied to every pixel in between.

    The curve as a table for lut3d would be several levels off in saturated colours.
    """
    width, height = size
    raw = "-f rawvideo -pix_fmt gbrpf32le"
    reading = f"-frames:v {frames} -vf scale={width}:{height},zscale,format=gbrpf32le {raw} -"
    writing = f"{raw} -r 24 -s {width}x{height} -i - {coding}"
    quiet = ["ffmpeg", "-nostdin", "-v", "error", "-y"]
    with (
        Popen([*quiet, "-i", str(source), *reading.split()], stdout=PIPE) as decoder,
        Popen([*quiet, *writing.split(), str(made)], stdin=PIPE) as encoder,
    ):
        assert decoder.stdout and encoder.stdin
        while data := decoder.stdout.read(12 * width * height):
            rgb = np.frombuffer(data, np.float32).reshape(3, -1)[[2, 0, 1]]
            shown = shown_colours((rgb * MAX_CODE + 0.5).astype(np.intp), ColorTrc.SMPTE2084)
            encoder.stdin.write(shown[[1, 2, 0]].tobytes())


def _psnr_db(made: Path, exact: Path) -> float:
    with av.open(str(made)) as one, av.open(str(exact)) as other:
        pairs = zip(one.decode(video=0), other.decode(video=0), strict=False)
        errors = [((a.to_ndarray().astype(float) - b.to_ndarray()) ** 2).mean() for a, b in pairs]
    return 10 * math.log10(255**2 / statistics.mean(errors))


def sound_cpu(bench: Bench) -> None:
    copied_s, _ = bench.cpu_s("video_copy", "audio_1_192k")
    encoded_s, _ = bench.cpu_s("video_1080p", "audio_1_192k")
    figures = f"{copied_s:.2f} CPU-s; an encode {encoded_s:.1f}: 1/{encoded_s / copied_s:.0f}"
    print_row("Copied 1080p with converted sound", figures, "1/10")


def remux_anywhere(bench: Bench) -> None:
    times_s = []
    for position_s in range(0, MINUTE_40, MINUTE_40 // 6):
        cool_down(bench.installation)
        case = Case(bench.path.name, "video_copy", _COPY, position_s)
        times_s.append(time_ister(bench.client, bench.file_id, case)[0])
    print_row("First segment of a remux, worst position", f"{max(times_s):.2f} s", "0.5 s")


TARGETS = {
    "hdr-cpu": ("hdr-2160p.mkv", hdr_cpu),
    "hdr-saturated": ("hdr-saturated.mkv", hdr_cpu),
    "sound-cpu": ("scene.mkv", sound_cpu),
    "remux-anywhere": ("film.mkv", remux_anywhere),
}


def compare(bench: Bench, name: str) -> None:
    case, ours, theirs = CASES[name], [], []
    for _ in range(case.runs):
        took_s, start_s, length_s = time_ister(bench.client, bench.file_id, case)
        ours.append(took_s)
        cool_down(bench.installation)
        source = (f"-ss {start_s} -t {length_s} -i", bench.path)
        theirs.append(elapsed_s(ffmpeg, *source, case.ffmpeg, bench.scratch / "segment.ts"))
    mine, other = statistics.median(ours), statistics.median(theirs)
    print_row(name, f"{mine:.3f}", f"{other:.3f}", f"{mine / other:.2f}")


def measure(folder: Path, names: list[str], scratch: Path) -> None:
    with Installation(scratch) as installation:
        installation.run("scan", folder, "--type", "folder", "--quick")
        ids = {row["path"]: row["id"] for row in installation.files()}
        client = installation.serve()
        wait_until(lambda: psutil.cpu_percent(1) < 25)

        def bench_of(file: str) -> Bench:
            return Bench(installation, client, ids[file], folder / file, scratch)

        if cases := [name for name in names if name in CASES]:
            print_head("Case", "Ister, s", "ffmpeg, s", "Ister / ffmpeg")
            for name in cases:
                compare(bench_of(CASES[name].file), name)
        if targets := [TARGETS[name] for name in names if name in TARGETS]:
            print_head("Work", "Measured", "Target")
            for file, target in targets:
                target(bench_of(file))


def main() -> None:
    options = read_options(__doc__, [*CASES, *TARGETS])
    prepare(options.folder, options.only)
    if not options.prepare:
        with tempfile.TemporaryDirectory() as scratch:
            measure(options.folder, options.only, Path(scratch))


if __name__ == "__main__":
    main()
