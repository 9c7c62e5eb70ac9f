"""Measures intro and outro detection through the `ister` command, on generated seasons.

The short seasons measure accuracy, and the `full-` ones cost. CPU time is that of the whole
`ister analyze segments`, with Python's start and the decoder process; ffmpeg's is for the first
10 and last 4 minutes of each episode. Linux only.
"""

import ctypes
import json
import os
import resource
import subprocess
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

from benchmarks.command_line import print_head, print_row, read_options
from benchmarks.measuring import ISTER, environment
from benchmarks.seasons import CASES, COST_CASES, Truth, make_season

TOLERANCE_MS = 1000
VERDICTS = ("right", "imprecise", "missed", "false")
_PR_SET_CHILD_SUBREAPER = 36


def cpu_seconds(*command: object) -> float:
    def so_far() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    # A decoder process outlives its command by a moment, and would otherwise go uncounted.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    before = so_far()
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return so_far() - before


class Trial:
    """A new installation whose library starts empty."""

    def __init__(self, scratch: str) -> None:
        self.library = Path(scratch, "shows")
        self.season = self.library / "Show (2020)" / "Season 01"
        self.season.mkdir(parents=True)
        os.environ.update(environment(Path(scratch, "data")))

    def add(self, paths: list[Path]) -> float:
        """Add episodes, and return the CPU seconds that their detection took."""
        for path in paths:
            (self.season / path.name).hardlink_to(path)
        cpu_seconds(*ISTER, "scan", self.library, "--type", "show", "--quick")
        return cpu_seconds(*ISTER, "analyze", "segments")

    def score(self, truth: Truth) -> Counter[str]:
        rows = map(json.loads, subprocess.check_output([*ISTER, "files", "--json"]).splitlines())
        score: Counter[str] = Counter()
        for row in rows:
            wanted = dict(truth[Path(row["path"]).name])
            for mark in row["segments"]:
                if (true := wanted.pop(mark["type"], None)) is None:
                    score["false"] += 1
                    continue
                error_ms = max(abs(mark["start_ms"] - true[0]), abs(mark["end_ms"] - true[1]))
                score["right" if error_ms <= TOLERANCE_MS else "imprecise"] += 1
            score["missed"] += len(wanted)
        return score


def cells(score: Counter[str]) -> list[int]:
    return [score[verdict] for verdict in VERDICTS]


def accuracy(folder: Path, names: list[str], seed: int) -> None:
    total: Counter[str] = Counter()
    print_head("Season", *VERDICTS)
    for name in names:
        season, truth = make_season(folder, name, seed)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            trial = Trial(scratch)
            trial.add([season / file for file in truth])
            total += (score := trial.score(truth))
        print_row(name, *cells(score))
    print_row("all", *cells(total))


def chromaprint_seconds(path: Path) -> float:
    ffmpeg = ("ffmpeg", "-nostdin", "-v", "error")
    return sum(
        cpu_seconds(*ffmpeg, *window, "-i", path, "-vn", "-ac", 2, "-f", "chromaprint", "-")
        for window in (("-t", 600), ("-sseof", -240))
    )


def cost(folder: Path, names: list[str], seed: int) -> None:
    costs = ("Ister CPU-s", "ffmpeg CPU-s", "ratio", "one more episode", "nothing to do")
    print_head("Season", *costs, *VERDICTS)
    for name in names:
        season, truth = make_season(folder, name, seed)
        paths = [season / file for file in truth]
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            trial = Trial(scratch)
            whole, score = trial.add(paths), trial.score(truth)
            idle = cpu_seconds(*ISTER, "analyze", "segments")
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            trial = Trial(scratch)
            trial.add(paths[:-1])
            one_more = trial.add(paths[-1:])
        peer = sum(map(chromaprint_seconds, paths))
        figures = (f"{n:.2f}" for n in (whole, peer, whole / peer, one_more, idle))
        print_row(name, *figures, *cells(score))


def main() -> None:
    options = read_options(__doc__, CASES | COST_CASES, seed=1)
    for name in options.only:
        make_season(options.folder, name, options.seed)
    if options.prepare:
        return
    for measure, cases in (accuracy, CASES), (cost, COST_CASES):
        if names := [name for name in options.only if name in cases]:
            measure(options.folder, names, options.seed)


if __name__ == "__main__":
    main()
