"""Keeps child processes running until it is told to stop."""

import json
import logging
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import PIPE
from types import FrameType
from typing import BinaryIO, NoReturn

from ister.children import Ending, describe_ending, ending_of, start_module
from ister.logs import LineFormatter, one_line

logger = logging.getLogger("ister.server.supervisor")
GRACE_S = 8
MAX_RESTART_DELAY_S = 30
STEADY_AFTER_S = 30
CRASH_LOOP_DEATHS = 3
CRASH_LOOP_WITHIN_S = 600
_STDERR = 2
_BELOW_ERROR = re.compile(r"\S+ \S+ (DEBUG|INFO|WARNING) ")
_SUPERVISED = "ISTER_SUPERVISED"
_COMMANDS = "ISTER_SUPERVISED_COMMANDS"


@dataclass(slots=True)
class Child:
    """An `ister` command that is restarted when it ends. If it keeps dying, `note` says why."""

    name: str
    arguments: Sequence[str]
    note: Path
    process: subprocess.Popen[bytes] | None = None
    start_at: float = 0
    delay_s: float = 0
    deaths: deque[float] = field(default_factory=lambda: deque(maxlen=CRASH_LOOP_DEATHS))
    last_error: str = ""
    relay: threading.Thread | None = None

    def tend(self) -> None:
        now = time.monotonic()
        steady = now - self.start_at > STEADY_AFTER_S
        if self.process is None:
            if now >= self.start_at:
                self._start()
        elif (status := self.process.poll()) is not None:
            self.finish()
            self._report_death(status)
            self.delay_s = 0 if steady else min(self.delay_s * 2 or 0.5, MAX_RESTART_DELAY_S)
            self.start_at = now + self.delay_s
        elif steady and self.deaths:
            self.clear_note()

    def clear_note(self) -> None:
        with suppress(OSError):
            self.note.unlink()

    def finish(self) -> None:
        """Pass on the last output of a process that has ended."""
        if self.process and self.process.stdin and self.relay:
            self.process.stdin.close()
            self.relay.join(1)  # Its own children may hold the pipe open for longer.
        self.process = None

    def _start(self) -> None:
        self.start_at, self.last_error = time.monotonic(), ""
        self.process = start_module(
            "ister", self.name, *self.arguments, env={_SUPERVISED: "1"}, stdin=PIPE, stderr=PIPE
        )
        self.relay = threading.Thread(target=self._relay, args=[self.process.stderr], daemon=True)
        self.relay.start()

    def _relay(self, output: BinaryIO) -> None:
        with output:
            for line in output:
                text = one_line(line.decode(errors="replace"))
                if text and not _BELOW_ERROR.match(text):  # Other threads log until the end.
                    self.last_error = text
                with suppress(OSError):
                    while line:
                        line = line[os.write(_STDERR, line) :]

    def _report_death(self, status: int) -> None:
        logger.error("%s %s; starting it again", self.name, describe_ending(status))
        self.deaths.append(now := time.monotonic())
        if len(self.deaths) == CRASH_LOOP_DEATHS and now - self.deaths[0] < CRASH_LOOP_WITHIN_S:
            # After a signal, its last error is about something else.
            said = self.last_error[:500] if ending_of(status) is Ending.EXITED else ""
            cause = f"It {describe_ending(status)}" + (f": {said.rstrip('.')}." if said else ".")
            with suppress(OSError):  # A full disk must not end the supervisor too.
                self.note.parent.mkdir(exist_ok=True)
                self.note.write_text(cause)


def supervise(commands: Mapping[str, Sequence[str]], notes_folder: Path) -> NoReturn:
    """Run these `ister` commands until SIGTERM, SIGINT or SIGHUP.

    The process replaces itself for this, so that it holds no Django in memory.
    """
    plan = json.dumps([commands, str(notes_folder)])
    environment = {_COMMANDS: plan, "PYTHONPATH": os.pathsep.join(sys.path)}
    # The arguments are repeated only so that `ps` still shows them.
    os.execve(
        sys.executable, [sys.executable, "-Pm", __name__, *sys.argv], os.environ | environment
    )


def _main() -> None:
    commands, notes_folder = json.loads(os.environ.pop(_COMMANDS))
    logger.addHandler(handler := logging.StreamHandler())
    handler.setFormatter(LineFormatter())
    signals: list[int] = []

    def note(number: int, frame: FrameType | None) -> None:
        signals.append(number)

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN or number != signal.SIGHUP:  # nohup
            signal.signal(number, note)
    children = [Child(name, more, Path(notes_folder, name)) for name, more in commands.items()]
    for child in children:
        child.clear_note()
    try:
        while not signals:
            for child in children:
                child.tend()
            time.sleep(0.5)
    finally:
        _stop([child.process for child in children if child.process is not None])
        for child in children:
            child.finish()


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
