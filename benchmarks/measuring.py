"""Running `ister` and ffmpeg as a user does, and what a call or a process cost."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

ISTER = (sys.executable, str(Path(__file__).parents[1] / "manage.py"))


@dataclass(frozen=True, slots=True, order=True)
class Cost:
    seconds: float
    peak_mb: float  # Of the largest process that it waited for, itself included.


def environment(data_dir: Path) -> dict[str, str]:
    return os.environ | {"ISTER_DATA_DIR": str(data_dir), "ISTER_OFFLINE": "1"}


def run_ister(data_dir: Path, *arguments: object) -> Cost:
    return run_process([*ISTER, *map(str, arguments)], environment(data_dir))


def ister_output(data_dir: Path, *arguments: str) -> str:
    return subprocess.check_output([*ISTER, *arguments], env=environment(data_dir), text=True)


def ffmpeg(*arguments: object) -> None:
    """A string is split into words, and a path is not."""
    words = [w for a in arguments for w in (a.split() if isinstance(a, str) else [str(a)])]
    subprocess.run(["ffmpeg", "-nostdin", "-y", *words], check=True, capture_output=True)


def run_process(command: Sequence[str], env: dict[str, str] | None = None) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)


def elapsed_s(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def elapsed_ms(work: Callable[..., object], *arguments: object) -> float:
    return elapsed_s(work, *arguments) * 1000


def sample_ms(work: Callable[[], object], duration_s: float, pause_s: float) -> list[float]:
    """Time the work again and again, with a pause after each time."""
    timings, deadline = [], time.monotonic() + duration_s
    while time.monotonic() < deadline:
        timings.append(elapsed_ms(work))
        time.sleep(pause_s)
    return timings


def percentile(values: Sequence[float], rank: int) -> float:
    return statistics.quantiles(values, n=100)[rank - 1]


def cpu_s(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def peak_mib(pid: int) -> int:
    """Read from Linux's /proc: getrusage would count what the parent used before the fork."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) // 1024
