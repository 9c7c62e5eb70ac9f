"""Child processes: starting one of our modules in one, and telling why one ended."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any


class Ending(Enum):
    CRASHED = auto()  # In native code, as a bad file can make a decoder do.
    TIMED_OUT = auto()  # By SIGALRM, whose default action also ends an endless native loop.
    KILLED = auto()  # From outside, as when memory runs out. No file is to blame.
    EXITED = auto()  # By Python itself.


_SIGNALS_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def start_module(
    module: str, *arguments: str, env: Mapping[str, str], **options: Any
) -> subprocess.Popen[bytes]:
    """Run a module with this process's Python and import path. `env` adds variables."""
    return subprocess.Popen(
        [sys.executable, "-Pm", module, *arguments],
        # Its own group keeps Ctrl-C away. Its own session would undo any niceness.
        process_group=0,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **env},
        **options,
    )


def ending_of(status: int) -> Ending:
    """Classify an exit status, which is negative for a signal."""
    if status >= 0:
        return Ending.EXITED
    if -status == signal.SIGALRM:
        return Ending.TIMED_OUT
    return Ending.KILLED if -status in _SIGNALS_FROM_OUTSIDE else Ending.CRASHED


def describe_ending(status: int) -> str:
    """Return what a child did, in words that follow its name."""
    return {
        Ending.CRASHED: f"crashed with signal {-status}",
        Ending.TIMED_OUT: "stopped responding",
        Ending.KILLED: "was ended by the system, perhaps for lack of memory",
        Ending.EXITED: f"ended with status {status}",
    }[ending_of(status)]
