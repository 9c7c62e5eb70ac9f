"""Runs an `ister` command, and brings about a fault at a chosen step, the same in every run.

    python -m tests.faults.saboteur PLAN COMMAND...

A step is an SQL statement, or a file being renamed, linked or removed. PLAN is JSON: `at` is a
step's number or a part of its text; `do` is "kill", "spoil the reader" or a command line; the
number of steps is written to the file `tally`. With `after`, counting begins at that text.
"""

import atexit
import itertools
import json
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

from django.db.backends.utils import CursorWrapper

from ister.cli import main

FILE_EVENTS = ("os.rename", "os.link", "os.remove")


def act(action):
    if action == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    elif action == "spoil the reader":
        from scanning import read
        from tests.faults import spoilt_reader

        read.read_file, read.FILE_TIMEOUT_S = spoilt_reader.read_file, spoilt_reader.TIMEOUT_S
    else:
        subprocess.run(action, check=False, capture_output=True)


def arm(plan):
    numbers = itertools.count(1)

    def step(text):
        if plan.get("after", "") not in text:
            return
        plan.pop("after", None)
        number, at = next(numbers), plan.get("at")
        if at == number or (isinstance(at, str) and at in text):
            del plan["at"]
            act(plan["do"])

    def execute(cursor, sql, *arguments, original=CursorWrapper._execute_with_wrappers, **named):
        step(sql)
        return original(cursor, sql, *arguments, **named)

    CursorWrapper._execute_with_wrappers = execute
    sys.addaudithook(lambda event, _: event in FILE_EVENTS and step(event))
    if "tally" in plan:
        atexit.register(lambda: Path(plan["tally"]).write_text(str(next(numbers))))


def keep_sleep_true():
    """libfaketime 0.9.10 shifts the deadline of `time.sleep` even when told to leave it alone."""
    if "faketime" in os.environ.get("LD_PRELOAD", ""):
        time.sleep = lambda seconds: select.select([], [], [], seconds)
        del os.environ["LD_PRELOAD"]  # Decoder processes never ask for the date.


if __name__ == "__main__":
    keep_sleep_true()
    arm(json.loads(sys.argv.pop(1)))
    main()
