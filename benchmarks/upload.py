"""Measures an upload beside `cp` and `sync`, and a large preview beside `ister explain`.

The source file is kept in FOLDER and read from the page cache by both sides.
"""

import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.command_line import by_name, print_head, print_row, read_options
from benchmarks.libraries import words
from benchmarks.measuring import (
    ISTER,
    environment,
    peak_mib,
    run_ister,
    run_process,
)
from benchmarks.servers import add_user, fetch, serving
from tests.support.client import Client

FILE_BYTES = 2 * 10**9
ENTRIES = 100_000
RUNS = 3


@dataclass(frozen=True)
class Server:
    client: Client
    process: psutil.Process
    data_dir: Path
    library: Path
    source: Path


def make_source(folder: Path) -> Path:
    source = folder / "Film (2000) s01e01.mkv"
    if not source.exists():
        with source.open("wb") as file:
            file.writelines(os.urandom(10**7) for _ in range(FILE_BYTES // 10**7))
    return source


def transfer(server: Server) -> None:
    source = server.source
    target = server.library / source.name
    url, token = server.client.url, server.client.token

    def timed(*commands: list[str]) -> float:
        target.unlink(missing_ok=True)
        os.sync()
        with source.open("rb") as warm, Path(os.devnull).open("wb") as sink:
            shutil.copyfileobj(warm, sink)
        seconds = sum(run_process(c, environment(server.data_dir)).seconds for c in commands)
        assert target.stat().st_size == FILE_BYTES
        return seconds

    idle_mib = peak_mib(server.process.pid)
    compare(
        "2 GB by `ister upload`; `cp --reflink=never` and `sync`",
        lambda: timed([*ISTER, "upload", str(source), "--to", url, f"--token={token}"], ["sync"]),
        lambda: timed(["cp", "--reflink=never", str(source), str(target)], ["sync"]),
    )
    print_row(
        "The server's peak memory",
        f"{peak_mib(server.process.pid)} MiB",
        f"{idle_mib} MiB idle",
        "",
    )


def preview(server: Server) -> None:
    rng = random.Random(1)
    (directory,) = json.loads(fetch(server.client, "GET", "/library-upload/directories"))
    paths = [
        f"{show}/Season {season:02}/{show} - S{season:02}E{episode:02} - {words(rng)}.mkv"
        for show in (f"{words(rng, 2)} {number}" for number in range(ENTRIES // 50))
        for season in range(1, 6)
        for episode in range(1, 11)
    ]
    entries = [{"relativePath": path, "size": 1} for path in paths]
    plan = json.dumps({"directoryId": directory["id"], "entries": entries})

    def ask_preview() -> float:
        started = time.perf_counter()
        reply = fetch(server.client, "POST", "/library-upload/preview", plan)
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

    compare(f"Preview of {ENTRIES:,} episodes; `ister explain`", ask_preview, explain)


def compare(work: str, ours: Callable[[], float], baseline: Callable[[], float]) -> None:
    """Runs the two in turn, and prints each one's median and range."""
    sides = list(zip(*((ours(), baseline()) for _ in range(RUNS)), strict=True))
    medians = [statistics.median(times) for times in sides]
    cells = (f"{m:.2f} s ({min(t):.2f}-{max(t):.2f})" for m, t in zip(medians, sides, strict=True))
    print_row(work, *cells, f"{medians[1] / medians[0]:.2f}")


def main() -> None:
    measurements = by_name(transfer, preview)
    options = read_options(__doc__, measurements)
    source = make_source(options.folder)
    if options.prepare:
        return
    print_head("Work", "Ister", "Baseline", "Ister's speed / the baseline's")
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        data_dir, library = Path(scratch, "data"), Path(scratch, "Shows")
        library.mkdir()
        run_ister(data_dir, "library", "add", "Shows", library, "--type", "show")
        with serving(data_dir, "web", add_user(data_dir, "owner", "--admin")) as (client, process):
            for name in options.only:
                measurements[name](Server(client, process, data_dir, library, source))


if __name__ == "__main__":
    main()
