"""Counts the requests of `ister refresh`, and times it, against stand-in providers."""

import subprocess
import tempfile
import threading
import time
from pathlib import Path

from benchmarks.command_line import by_name, print_head, print_row, read_options
from benchmarks.measuring import (
    ISTER,
    environment,
    run_ister,
)
from tests.metadata.providers import Providers
from tests.support.media import write_audio, write_epub, write_video

SEASONS, EPISODES, FILMS = 5, 20, 100


def prepare(folder: Path) -> None:
    for season in range(1, SEASONS + 1):
        for episode in range(1, EPISODES + 1):
            write_video(folder / f"Show/TV/Harbour/S{season:02}E{episode:02}.mkv")
    for number in range(FILMS):
        write_video(folder / f"Films/Movies/Film {number:03} (2001).mkv")
    write_video(folder / "Mixed/Movies/Heat (1995).mkv")
    write_audio(folder / "Mixed/Music/Band/Record/01 Song.mp3")
    write_epub(folder / "Mixed/Books/Writer/Story.epub")


def report(name: str, providers: Providers, media: Path, runs: int = 2) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch)
        run_ister(data, "scan", media, "--quick")
        env = environment(data) | providers.environment | {"ISTER_METADATA_LANGUAGES": "en,nl"}
        for label in (name, "Again")[:runs]:
            providers.seen.clear()
            started = time.perf_counter()
            status = subprocess.run([*ISTER, "refresh"], env=env, capture_output=True).returncode
            seconds, pictures = time.perf_counter() - started, len(providers.calls("/img"))
            print_row(label, len(providers.seen) - pictures, pictures, f"{seconds:.1f}", status)


def show(folder: Path, providers: Providers) -> None:
    providers.show(1, "Harbour", SEASONS, EPISODES)
    report(f"A show of {SEASONS} seasons of {EPISODES}", providers, folder / "Show")


def films(folder: Path, providers: Providers) -> None:
    for number in range(FILMS):
        cast = [{"id": n, "name": f"Actor {n}"} for n in range(number * 10, number * 10 + 30)]
        providers.film(number + 1, f"Film {number:03}", 2001, credits={"cast": cast})
    report(f"{FILMS} films with 30 actors each", providers, folder / "Films")


def silence(folder: Path, providers: Providers) -> None:
    over = threading.Event()
    providers.routes = {"*": lambda seen: over.wait() and {}}
    report("Four providers that never answer", providers, folder / "Mixed", runs=1)
    over.set()


def main() -> None:
    measurements = by_name(show, films, silence)
    options = read_options(__doc__, measurements)
    if not (options.folder / "Mixed").exists():
        prepare(options.folder)
    if options.prepare:
        return
    print_head("In two languages", "API calls", "Pictures", "Seconds", "Exit")
    for name in options.only:
        with Providers() as providers:
            measurements[name](options.folder, providers)


if __name__ == "__main__":
    main()
