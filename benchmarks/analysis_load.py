"""What analysis costs a running server: API latency, and the peak memory of each process.

It uses the 4K film of `benchmarks.analysis`, and reads memory from Linux's /proc.
"""

import statistics
import subprocess
import tempfile
import time
from contextlib import suppress
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import psutil

from benchmarks.analysis import prepare
from benchmarks.command_line import print_head, print_row, read_options
from benchmarks.measuring import ISTER, environment, peak_mib, percentile, run_ister, sample_ms
from benchmarks.servers import add_user, ask, serving
from tests.support.client import Client

FILM_COUNT = 30
STAGES = ("crop", "stills", "subtitles")
SAMPLING_S = 8
SAMPLING_PAUSE_S = 0.02
QUERY = "{ movies { content { id name images { id blurHash } } } }"


def measure(data: Path, client: Client, server: psutil.Process) -> None:
    query = partial(ask, HTTPConnection("127.0.0.1", client.port), client.token or "", QUERY)

    def report(when: str) -> None:
        timings = sample_ms(query, SAMPLING_S, SAMPLING_PAUSE_S)
        print_row(when, f"{statistics.median(timings):.1f}", f"{percentile(timings, 95):.1f}")

    time.sleep(5)  # For the scan at the start.
    query()
    print_head("API while", "Median, ms", "95th percentile, ms")
    report("idle")
    for stage in ("stills", "crop"):
        run_ister(data, "analyze", stage, "--library", "Films", "--on")
    time.sleep(4)  # Until the worker has taken the job.
    report("the server analyses")
    command = ("analyze", "subtitles", "--library", "Films")
    run_ister(data, *command, "--on")
    with subprocess.Popen([*ISTER, *command], env=environment(data), stdout=subprocess.DEVNULL):
        report("`ister analyze subtitles` runs as well")
    print_head("Process", "Peak memory, MiB")
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.Error, OSError, IndexError):  # It has ended meanwhile.
            print_row(" ".join(process.cmdline()[2:4])[:45], peak_mib(process.pid))


def main() -> None:
    options = read_options(__doc__)
    prepare(options.folder)
    films = options.folder / "films"
    films.mkdir(exist_ok=True)
    for number in range(FILM_COUNT):
        with suppress(FileExistsError):
            (films / f"Film {number} (2000).mkv").hardlink_to(options.folder / "2160p.mkv")
    if options.prepare:
        return
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch)
        run_ister(data, "scan", films, "--type", "movie", "--library", "Films", "--quick")
        for stage in STAGES:
            run_ister(data, "analyze", stage, "--library", "Films", "--off")
        with serving(data, "serve", add_user(data, "owner", "--admin")) as (client, server):
            measure(data, client, server)


if __name__ == "__main__":
    main()
