"""Keeps child processes running until it is told to stop."""

import json
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import NoReturn

from ister.logs import LineFormatter

logger = logging.getLogger("ister.server.supervisor")
GRACE_S = 8
MAX_RESTART_DELAY_S = 30
STEADY_AFTER_S = 30
_SUPERVISED = "ISTER_SUPERVISED"
_COMMANDS = "ISTER_SUPERVISED_COMMANDS"


@dataclass(slots=True)
class _Child:
    name: str
    arguments: Sequence[str]
    process: subprocess.Popen[bytes] | None = None
    start_at: float = 0
    delay_s: float = 0

    def tend(self) -> None:
        now = time.monotonic()
        if self.process is not None and (status := self.process.poll()) is not None:
            steady = now - self.start_at > STEADY_AFTER_S
            self.delay_s = 0 if steady else min(self.delay_s * 2 or 0.5, MAX_RESTART_DELAY_S)
            logger.error("%s ended with status %s; starting it again", self.name, status)
            self.close_pipe()
            self.process, self.start_at = None, now + self.delay_s
        if self.process is None and now >= self.start_at:
            self.start_at = now
            self.process = subprocess.Popen(
                [sys.executable, "-Pm", "ister", self.name, *self.arguments],
                stdin=subprocess.PIPE,
                process_group=0,  # Ctrl-C reaches only us, and we stop them once.
                env=os.environ | {_SUPERVISED: "1"},
            )

    def close_pipe(self) -> None:
        if self.process is not None and self.process.stdin is not None:
            self.process.stdin.close()


def supervise(commands: Mapping[str, Sequence[str]]) -> NoReturn:
    """Run these `ister` commands until SIGTERM, SIGINT or SIGHUP.

    This process starts afresh for it, and so holds no Django.
    """
    environment = {_COMMANDS: json.dumps(commands), "PYTHONPATH": os.pathsep.join(sys.path)}
    # The arguments are repeated only so that `ps` still shows them.
    os.execve(
        sys.executable, [sys.executable, "-Pm", __name__, *sys.argv], os.environ | environment
    )


def _main() -> None:
    commands = json.loads(os.environ.pop(_COMMANDS))
    logger.addHandler(handler := logging.StreamHandler())
    handler.setFormatter(LineFormatter())
    signals: list[int] = []

    def note(number: int, frame: FrameType | None) -> None:
        signals.append(number)

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN or number != signal.SIGHUP:  # nohup
            signal.signal(number, note)
    children = [_Child(name, arguments) for name, arguments in commands.items()]
    try:
        while not signals:
            for child in children:
                child.tend()
            time.sleep(0.5)
    finally:
        _stop([child.process for child in children if child.process is not None])


def stop_with_supervisor() -> None:
    """In a child: stop when the supervisor is killed, which closes our standard input."""

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE_S)
        os._exit(1)

    if os.environ.pop(_SUPERVISED, None):
        threading.Thread(target=wait, name="supervisor", daemon=True).start()


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    deadline = time.monotonic() + GRACE_S
    for process in processes:
        process.terminate()
    for process in processes:
        try:
            process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


if __name__ == "__main__":
    _main()
