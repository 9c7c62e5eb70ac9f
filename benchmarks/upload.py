"""Measures an upload beside `cp` and `sync`, and a large preview beside `ister explain`.

The sources are kept in FOLDER and read from the page cache by both sides. Tiny files go to a whole
`ister serve`, which scans them as they arrive.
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
from benchmarks.libraries import make_library, words
from benchmarks.measuring import (
    ISTER,
    environment,
    peak_mib,
    run_ister,
    run_process,
)
from benchmarks.servers import add_user, fetch, serving
from tests.support.client import Client
from tests.support.installation import wait_until

FILE_BYTES = 2 * 10**9
ENTRIES = 100_000
TINY_FILES = 2500  # Of a whole library, whose music is sent.
RUNS = 3
STARTED_S = 2  # By then a server has timed its encoder and walked its library.


@dataclass(frozen=True)
class Server:
    client: Client
    process: psutil.Process
    data_dir: Path
    library: Path
    folder: Path


def make_source(folder: Path) -> Path:
    source = folder / "Film (2000) s01e01.mkv"
    if not source.exists():
        with source.open("wb") as file:
            file.writelines(os.urandom(10**7) for _ in range(FILE_BYTES // 10**7))
    return source


def transfer(server: Server) -> None:
    source = make_source(server.folder)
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


def make_tiny_files(folder: Path) -> Path:
    return make_library(folder / "tiny", TINY_FILES) / "Music"


def tiny_files(server: Server) -> None:
    source = make_tiny_files(server.folder)
    paths = [path for path in source.rglob("*") if path.is_file()]
    track_count = sum(path.suffix != ".jpg" for path in paths)
    places = [server.data_dir.with_name(f"tiny-{run}") for run in range(RUNS)]
    runs = [send_tiny_files(source, track_count, place) for place in places]
    stored_s, listed_s, copied_s = map(statistics.median, zip(*runs, strict=True))
    print_row(
        f"{len(paths):,} tiny files by `ister upload`; `cp -r` and `sync`",
        f"{stored_s:.2f} s, {len(paths) / stored_s:.0f} a second; all listed at {listed_s:.2f} s",
        f"{copied_s:.2f} s",
        f"{copied_s / stored_s:.2f}",
    )


def send_tiny_files(source: Path, track_count: int, scratch: Path) -> tuple[float, float, float]:
    """Return the seconds until a new server has stored them, until it lists them, and of a copy."""
    data_dir, library = scratch / "data", scratch / "Music"
    library.mkdir(parents=True)
    run_ister(data_dir, "library", "add", "Music", library, "--type", "music")
    with serving(data_dir, "serve", add_user(data_dir, "owner", "--admin")) as (client, _):

        def listed() -> int:
            return client.graphql("{ tracks { totalElements } }")["tracks"]["totalElements"]

        time.sleep(STARTED_S)
        os.sync()
        began = time.perf_counter()
        run_ister(
            data_dir, "upload", source, "--contents", "--to", client.url, f"--token={client.token}"
        )
        stored_s = time.perf_counter() - began
        wait_until(lambda: listed() == track_count)
        listed_s = time.perf_counter() - began
    os.sync()
    copy = (["cp", "-r", "--reflink=never", str(source), str(scratch / "copy")], ["sync"])
    return stored_s, listed_s, sum(run_process(command).seconds for command in copy)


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
    measurements = by_name(transfer, tiny_files, preview)
    options = read_options(__doc__, measurements)
    if options.prepare:
        make_source(options.folder)
        make_tiny_files(options.folder)
        return
    print_head("Work", "Ister", "Baseline", "Ister's speed / the baseline's")
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        data_dir, library = Path(scratch, "data"), Path(scratch, "Shows")
        library.mkdir()
        run_ister(data_dir, "library", "add", "Shows", library, "--type", "show")
        with serving(data_dir, "web", add_user(data_dir, "owner", "--admin")) as (client, process):
            for name in options.only:
                measurements[name](Server(client, process, data_dir, library, options.folder))


if __name__ == "__main__":
    main()
