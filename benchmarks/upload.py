"""Measures an upload beside `cp` and `sync`, and a large preview beside `ister explain`.

    python -m benchmarks.upload FOLDER [--prepare] [--only transfer|preview]

The source file is kept in FOLDER and read from the page cache by both sides.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.downloads import Client, free_port
from benchmarks.libraries import words
from benchmarks.measuring import ISTER, environment, run_ister, run_process

FILE_BYTES = 2 * 10**9
ENTRIES = 100_000
RUNS = 3


@dataclass(frozen=True)
class Server:
    client: Client
    process: psutil.Process
    data_dir: Path
    library: Path


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--prepare", action="store_true")
    parser.add_argument("--only", choices=("transfer", "preview"))
    options = parser.parse_args()
    source = make_source(options.folder)
    if options.prepare:
        return
    print("| Work | Ister | Baseline | Ister's speed / the baseline's |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch, serve(Path(scratch)) as server:
        if options.only != "preview":
            measure_transfer(server, source)
        if options.only != "transfer":
            measure_preview(server)


def make_source(folder: Path) -> Path:
    source = folder / "Film (2000) s01e01.mkv"
    if not source.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with source.open("wb") as file:
            file.writelines(os.urandom(10**7) for _ in range(FILE_BYTES // 10**7))
    return source


@contextmanager
def serve(scratch: Path) -> Iterator[Server]:
    data_dir, library, port = scratch / "data", scratch / "Shows", free_port()
    library.mkdir()
    run_ister(data_dir, "user", "add", "owner", "--admin")
    run_ister(data_dir, "library", "add", "Shows", library, "--type", "show")
    env = environment(data_dir)
    token = subprocess.check_output([*ISTER, "user", "token", "owner"], env=env, text=True)
    command = [*ISTER, "web", "--host", "127.0.0.1", "--port", str(port)]
    client = Client(port, token.strip())
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(OSError):
                    client.ask("GET", "/health")
                    break
                time.sleep(0.1)
            yield Server(client, psutil.Process(process.pid), data_dir, library)
        finally:
            process.terminate()


def measure_transfer(server: Server, source: Path) -> None:
    target = server.library / source.name
    url, token = f"http://127.0.0.1:{server.client.port}", server.client.token

    def timed(*commands: list[str]) -> float:
        target.unlink(missing_ok=True)
        os.sync()
        with source.open("rb") as warm, Path(os.devnull).open("wb") as sink:
            shutil.copyfileobj(warm, sink)
        seconds = sum(run_process(c, environment(server.data_dir)).seconds for c in commands)
        assert target.stat().st_size == FILE_BYTES
        return seconds

    before_mb = peak_mb(server.process)
    compare(
        "2 GB by `ister upload`; `cp --reflink=never` and `sync`",
        lambda: timed([*ISTER, "upload", str(source), "--to", url, f"--token={token}"], ["sync"]),
        lambda: timed(["cp", "--reflink=never", str(source), str(target)], ["sync"]),
    )
    print(f"| The server's peak memory | {peak_mb(server.process)} MB | {before_mb} MB idle | |")


def measure_preview(server: Server) -> None:
    rng = random.Random(1)
    (directory,) = json.loads(server.client.ask("GET", "/library-upload/directories"))
    paths = [
        f"{show}/Season {season:02}/{show} - S{season:02}E{episode:02} - {words(rng)}.mkv"
        for show in (f"{words(rng, 2)} {number}" for number in range(ENTRIES // 50))
        for season in range(1, 6)
        for episode in range(1, 11)
    ]
    entries = [{"relativePath": path, "size": 1} for path in paths]
    plan = json.dumps({"directoryId": directory["id"], "entries": entries})

    def preview() -> float:
        started = time.perf_counter()
        reply = server.client.ask("POST", "/library-upload/preview", plan)
        seconds = time.perf_counter() - started
        assert json.loads(reply)["uploadFiles"] == ENTRIES
        return seconds

    def explain() -> float:
        started = time.perf_counter()
        subprocess.run(
            [*ISTER, "explain", "--type", "show", "--json", "-"],
            input="\n".join(paths).encode(),
            env=environment(server.data_dir),
            stdout=subprocess.DEVNULL,
            check=True,
        )
        return time.perf_counter() - started

    compare(f"Preview of {ENTRIES:,} episodes; `ister explain`", preview, explain)


def compare(work: str, ours: Callable[[], float], baseline: Callable[[], float]) -> None:
    """Runs the two in turn, and prints each one's median and range."""
    sides = list(zip(*((ours(), baseline()) for _ in range(RUNS)), strict=True))
    medians = [statistics.median(times) for times in sides]
    cells = (f"{m:.2f} s ({min(t):.2f}-{max(t):.2f})" for m, t in zip(medians, sides, strict=True))
    print(f"| {work} | {' | '.join(cells)} | {medians[1] / medians[0]:.2f} |")


def peak_mb(process: psutil.Process) -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) // 1024


if __name__ == "__main__":
    main()
