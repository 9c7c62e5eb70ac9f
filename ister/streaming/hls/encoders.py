"""Starts, paces and stops the child processes that make parts.

A run is one child working through a task from some step. It needs a turn for each step, so a
limited number of encoders is shared fairly among any number of viewers.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import IntEnum
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from ister.children import Ending, describe_ending, ending_of
from ister.errors import NotFoundError
from ister.media.facts import UnreadableError
from ister.streaming.cache import Cache, mark_used
from ister.streaming.forking import fork
from ister.streaming.hls.h264 import SOFTWARE, H264Encoder
from ister.streaming.hls.machine import Machine, this_machine
from ister.streaming.hls.tasks import Lane, NotReadyError, Opener, Task, Track, lane_of

logger = logging.getLogger(__name__)


MAX_STEPS_AHEAD = 5
# A run this few steps behind a segment gets there sooner than a new one, or about as soon.
_MAX_STEPS_BEHIND = {Lane.VIDEO_ENCODING: 1, Lane.LIGHT: 4, Lane.WHOLE_FILE: 0}
_CHILD_MODULES = ("ister.streaming.hls.making.child", "ister.streaming.hls.making.progressive")


@dataclass(frozen=True, slots=True)
class Limits:
    working: Mapping[Lane, int]
    runs: int = 48
    wait_s: float = 60
    idle_s: float = 60
    stall_s: int = 30


@dataclass(frozen=True, slots=True)
class Job:
    """A task on one file, for one viewer."""

    file_id: str
    opener: Opener
    folder: Path
    task: Task
    viewer: str


@dataclass(frozen=True, slots=True)
class Transcode:
    file_id: str
    quality: str
    started_at: datetime


class _Need(IntEnum):
    AWAITED = 0
    PROBABLY_ABANDONED = 1
    READ_AHEAD = 2


@dataclass(eq=False, slots=True)
class _Run:
    job: Job
    step: int  # The one that is being made, or comes next.
    last_step: int
    requests: int = 0
    # The step that each blocked request needs, and since when.
    waiting: list[tuple[int, float]] = field(default_factory=list)
    # Its viewer has since sought elsewhere, so the blocked requests were probably abandoned.
    superseded: bool = False
    working: bool = False
    ending: Exception | None = None
    process: BaseProcess | None = None
    used_at: float = field(default_factory=time.monotonic)
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def lane(self) -> Lane:
        return lane_of(self.job.task)

    @property
    def is_ahead(self) -> bool:
        return self.claim()[0] is _Need.READ_AHEAD

    def claim(self) -> tuple[_Need, float]:
        """Return a key that sorts the run with the best claim to a turn first."""
        blocked = [since for step, since in self.waiting if step >= self.step]
        if not blocked:
            return _Need.READ_AHEAD, self.used_at
        return _Need.PROBABLY_ABANDONED if self.superseded else _Need.AWAITED, min(blocked)


def preload(*modules: str) -> None:
    """Have FFmpeg and `modules` loaded once, in the process that children are forked from."""
    forkserver.set_forkserver_preload([__name__, *_CHILD_MODULES, *modules])


class Encoders:
    def __init__(
        self, cache: Cache, limits: Limits, machine: Callable[[], Machine] = this_machine
    ) -> None:
        self.cache, self._limits, self._machine = cache, limits, machine
        self._runs: list[_Run] = []
        self._changed = threading.Condition()

    def part(self, job: Job, name: str, step: int = 0) -> Path:
        """Return the file `name`, which `step` of the job's task leaves, once it is made."""
        path = job.folder / name
        deadline = time.monotonic() + self._limits.wait_s
        with self._changed:
            if mark_used(path):
                self._read_ahead(job, step)
                return path
            run = self._run_for(job, step, step)
            if run is None:
                raise NotReadyError("The server is making too many streams. Try again shortly.")
            entry = (step, time.monotonic())
            run.waiting.append(entry)
            try:
                in_time = self._changed.wait_for(
                    lambda: run.step > step or run.ending, deadline - time.monotonic()
                )
            finally:
                run.waiting.remove(entry)
                run.used_at = time.monotonic()
                self._changed.notify_all()
        if path.exists():
            return path
        if not in_time:
            raise NotReadyError("This part is still being made. Try again shortly.")
        if run.step > step or run.ending is None:
            raise NotFoundError("The file holds no such part.")
        raise type(run.ending)(*run.ending.args)

    def running(self) -> list[Transcode]:
        with self._changed:
            return [
                Transcode(run.job.file_id, run.job.task.label, run.started_at)
                for run in self._runs
                if isinstance(run.job.task, Track) and run.process is not None
            ]

    def stop(self) -> None:
        with self._changed:
            for run in list(self._runs):
                self._end(run)

    def _read_ahead(self, job: Job, step: int) -> None:
        if isinstance(track := job.task, Track):
            for later in range(step + 1, min(step + MAX_STEPS_AHEAD + 1, len(track.plan))):
                if not (job.folder / track.segment_name(later)).exists():
                    self._run_for(job, later, step)
                    return

    def _run_for(self, job: Job, missing: int, asked: int) -> _Run | None:
        """Return a run that soon makes step `missing`, for a viewer who is at step `asked`."""
        near = (
            run
            for run in self._runs
            if 0 <= missing - run.step <= _MAX_STEPS_BEHIND[run.lane]
            and _is_same_work(run.job, job)
        )
        run = max(near, key=lambda run: run.step, default=None) or self._start(job, missing, asked)
        if run is not None:
            run.requests += 1
            run.superseded, run.used_at = False, time.monotonic()
            # Players sample every rendition; only the one that they stay with is worth a lead.
            lead = min(run.requests, MAX_STEPS_AHEAD)
            steps = len(job.task.plan) if isinstance(job.task, Track) else 1
            run.last_step = min(max(run.last_step, asked + lead), steps - 1)
            self._changed.notify_all()
        return run

    def _start(self, job: Job, step: int, asked: int) -> _Run | None:
        if step == asked:
            self._supersede(job)
        if len(self._runs) >= self._limits.runs:
            spare = [run for run in self._runs if not run.waiting]
            if not spare or step != asked:
                return None
            self._end(min(spare, key=lambda run: run.used_at))
        run = _Run(job, step, last_step=asked)
        self._runs.append(run)
        threading.Thread(target=self._supervise, args=[run], name="hls", daemon=True).start()
        return run

    def _supersede(self, job: Job) -> None:
        """A viewer has sought or changed quality: what was being encoded for them gives way."""
        for run in list(self._runs):
            is_theirs = (run.job.viewer, run.job.folder) == (job.viewer, job.folder)
            if is_theirs and run.lane is lane_of(job.task) is Lane.VIDEO_ENCODING:
                run.superseded = True
                if run.working and not run.waiting:
                    self._end(run)

    def _end(self, run: _Run, ending: Exception | None = None) -> None:
        if run.ending is None:
            run.ending = ending or NotReadyError("The encoder was stopped. Try again.")
            self._runs.remove(run)
            if run.process is not None:
                run.process.kill()
            self._changed.notify_all()

    def _supervise(self, run: _Run) -> None:
        ending = None
        try:
            if self._await_turn(run):
                ending = self._drive_with_fallback(run)
        except OSError as error:
            ending = NotReadyError(f"An encoder cannot be started: {error.strerror}.")
        finally:
            with self._changed:
                self._end(run, ending)

    def _drive_with_fallback(self, run: _Run) -> Exception | None:
        """Whatever ends a run on a hardware encoder, software goes on from the same step."""
        self.cache.note_growth(0)  # Something else may have filled the disk.
        encoder = self._machine().encoder if run.lane is Lane.VIDEO_ENCODING else SOFTWARE
        ending = self._drive(run, encoder)
        if encoder is SOFTWARE or ending is None or run.ending is not None:
            return ending

        def blame_hardware() -> None:
            logger.warning("%s failed on file %s. Using software", encoder.label, run.job.file_id)
            self._machine().rest_hardware()

        # If software fails on that step too, the file is at fault.
        return self._drive(run, SOFTWARE, after_first_step=blame_hardware)

    def _drive(
        self, run: _Run, encoder: H264Encoder, after_first_step: Callable[[], None] = lambda: None
    ) -> Exception | None:
        job, first = run.job, run.step
        arguments = (job.opener, job.task, first, job.folder, self._limits.stall_s)
        process, child = fork(_work, encoder, *arguments)
        with child:
            with self._changed:
                run.process = process
            try:
                while run.ending is None and (ending := child.recv()) is None:
                    if run.step == first:
                        after_first_step()
                    self._finish_step(run)
                    if not self._await_turn(run):
                        return None
                    child.send(None)
            except (EOFError, ConnectionError):
                process.join()
                ending = run.ending or _error_of_dead(job, process.exitcode or 0)
        # A child that is killed while it rests is missed only when its next step is wanted.
        was_killed = ending_of(process.exitcode or 0) is Ending.KILLED
        if was_killed and run.ending is None and run.step > first:
            return self._drive(run, encoder)
        return run.ending or ending

    def _finish_step(self, run: _Run) -> None:
        made, task = run.step, run.job.task
        with self._changed:
            run.step, run.working = made + 1, False
            if (
                not isinstance(task, Track)
                or run.step == len(task.plan)
                or (run.is_ahead and (run.job.folder / task.segment_name(run.step)).exists())
            ):
                self._end(run)
            self._changed.notify_all()
        if isinstance(task, Track):
            with suppress(FileNotFoundError):
                self.cache.note_growth((run.job.folder / task.segment_name(made)).stat().st_size)

    def _await_turn(self, run: _Run) -> bool:
        with self._changed:
            while run.ending is None and not self._may_work(run):
                rest_s = run.used_at + self._limits.idle_s - time.monotonic()
                if rest_s <= 0 and not run.waiting:
                    return False
                self._changed.wait(rest_s if rest_s > 0 else self._limits.idle_s)
            run.working = run.ending is None
            self._changed.notify_all()
            return run.working

    def _may_work(self, run: _Run) -> bool:
        lane = [other for other in self._runs if other.lane is run.lane]
        working = [other for other in lane if other.working]
        ready = [other for other in lane if not other.working and other.step <= other.last_step]
        if len(working) >= self._limits.working[run.lane] or run not in ready:
            return False
        # Reading ahead would take processor time from an encoder that someone is waiting for.
        gives_way = run.lane is Lane.VIDEO_ENCODING and run.is_ahead
        if gives_way and not all(other.is_ahead for other in working):
            return False
        return run is min(ready, key=_Run.claim)


def _is_same_work(one: Job, other: Job) -> bool:
    if isinstance(one.task, Track) and isinstance(other.task, Track):
        return (one.folder, one.task.label) == (other.folder, other.task.label)
    return (one.folder, one.task) == (other.folder, other.task)


def _work(parent: Connection, encoder: H264Encoder, *arguments: Any) -> None:
    from ister.streaming.hls.making.child import work
    from ister.streaming.hls.making.video import use_encoder

    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # NumPy would start threads that only spin.
    use_encoder(encoder)
    work(parent, *arguments)


def _error_of_dead(job: Job, status: int) -> Exception:
    logger.warning("The encoder of file %s %s", job.file_id, describe_ending(status))
    if ending_of(status) is Ending.TIMED_OUT:
        return NotReadyError("The decoder or the storage stopped responding on this file.")
    if ending_of(status) is Ending.KILLED:
        return NotReadyError(f"The encoder {describe_ending(status)}.")
    return UnreadableError("The decoder crashed on this file. Remux or replace it.")
