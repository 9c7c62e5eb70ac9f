"""Running `ister` as a user does, and what a process cost."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ISTER = (sys.executable, str(Path(__file__).parents[1] / "manage.py"))


@dataclass(frozen=True, slots=True, order=True)
class Cost:
    seconds: float
    peak_mb: float  # Of the largest process that it waited for, itself included.


def environment(data_dir: Path) -> dict[str, str]:
    return os.environ | {"ISTER_DATA_DIR": str(data_dir), "ISTER_OFFLINE": "1"}


def run_ister(data_dir: Path, *arguments: object) -> Cost:
    return run_process([*ISTER, *map(str, arguments)], environment(data_dir))


def run_process(command: Sequence[str], env: dict[str, str] | None = None) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)
