"""What analysis costs a running server: API latency, and the peak memory of each process.

    python -m benchmarks.analysis_load FOLDER [--prepare]

It uses the 4K film of `benchmarks.analysis`, and reads memory from Linux's /proc.
"""

import argparse
import http.client
import json
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.analysis import prepare
from benchmarks.measuring import ISTER, environment, run_ister

FILM_COUNT = 30
STAGES = ("crop", "stills", "subtitles")
SAMPLING_S = 8
QUERY = json.dumps({"query": "{ movies { content { id name images { id blurHash } } } }"})


def latencies_ms(ask: Callable[[], None]) -> str:
    timings = []
    deadline = time.monotonic() + SAMPLING_S
    while time.monotonic() < deadline:
        started = time.perf_counter()
        ask()
        timings.append((time.perf_counter() - started) * 1000)
        time.sleep(0.02)
    return f"{statistics.median(timings):.1f} | {statistics.quantiles(timings, n=20)[-1]:.1f}"


def peaks_mb(pid: int) -> Iterator[tuple[int, str]]:
    """Yield the peak resident memory and the command of a process and of all below it."""
    with suppress(OSError, IndexError):
        folder = Path("/proc", str(pid))
        peak_kb = int((folder / "status").read_text().split("VmHWM:")[1].split()[0])
        yield peak_kb // 1024, (folder / "cmdline").read_text().split("\0")[2]
        for children in folder.glob("task/*/children"):
            for child in children.read_text().split():
                yield from peaks_mb(int(child))


def measure(data: Path, server: int, port: int) -> None:
    token = subprocess.check_output([*ISTER, "user", "token", "owner"], env=environment(data))
    headers = {"Authorization": f"Bearer {token.decode().strip()}"}
    headers["Content-Type"] = "application/json"
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def ask() -> None:
        connection.request("POST", "/graphql", QUERY, headers)
        reply = json.load(connection.getresponse())
        assert "errors" not in reply, reply

    time.sleep(5)  # For the start-up and its scan.
    ask()
    print("| API while | Median, ms | 95th percentile, ms |\n|---|---|---|")
    print(f"| idle | {latencies_ms(ask)} |")
    for stage in ("stills", "crop"):
        run_ister(data, "analyze", stage, "--library", "Films", "--on")
    time.sleep(4)  # Until the worker has taken the job.
    print(f"| the server analyses | {latencies_ms(ask)} |")
    command = [*ISTER, "analyze", "subtitles", "--library", "Films"]
    subprocess.run([*command, "--on"], env=environment(data), capture_output=True, check=True)
    with subprocess.Popen(command, env=environment(data), stdout=subprocess.DEVNULL):
        print(f"| `ister analyze subtitles` runs as well | {latencies_ms(ask)} |")
    print("\n| Process | Peak memory, MiB |\n|---|---|")
    for peak_mb, name in sorted(peaks_mb(server), reverse=True):
        print(f"| {name} | {peak_mb} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--prepare", action="store_true", help="only make the inputs")
    options = parser.parse_args()
    prepare(options.folder)
    films = options.folder / "films"
    films.mkdir(exist_ok=True)
    for number in range(FILM_COUNT):
        with suppress(FileExistsError):
            (films / f"Film {number} (2000).mkv").hardlink_to(options.folder / "2160p.mkv")
    if options.prepare:
        return
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch)
        run_ister(data, "scan", films, "--type", "movie", "--library", "Films", "--quick")
        run_ister(data, "user", "add", "owner", "--admin")
        for stage in STAGES:
            run_ister(data, "analyze", stage, "--library", "Films", "--off")
        serve = [*ISTER, "serve", "--host", "127.0.0.1", "--port", str(port)]
        with subprocess.Popen(serve, env=environment(data), stdout=subprocess.DEVNULL) as server:
            try:
                measure(data, server.pid, port)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
