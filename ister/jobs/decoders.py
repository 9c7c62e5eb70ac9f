"""Runs pure functions in supervised processes, so that a bad file can only kill its decoder.

When a decoder dies, all that it held is tried again one input at a time. Only an input that
crashes or hangs a decoder alone is blamed, never one whose decoder was killed from outside.
"""

import os
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable
from contextlib import suppress
from multiprocessing.connection import Pipe, wait
from typing import Any, Generic, NamedTuple, TypeVar

from ister.children import Ending, describe_ending, ending_of, start_module
from ister.media.facts import UnreadableError

IDLE_LIFETIME_S = 20
SCAN_NICENESS = 10
IDLE_NICENESS = 19
_MAX_SCAN_PROCESSES = 8  # More would only wait for the one writer.
_POLL_S = 0.25
In = TypeVar("In")
Out = TypeVar("Out")


class DecoderCrashError(UnreadableError):
    """The input crashed or hung a decoder that had nothing else to do."""


class Outcome(NamedTuple, Generic[In, Out]):
    """`error` is an OSError for an outage, UnreadableError for bad content, else our fault."""

    input: In
    value: Out | None
    error: Exception | None


class Work(NamedTuple, Generic[In, Out]):
    """What a decoder does with each batch. `decode` explains the fields."""

    function: Callable[[In], Out]
    announce: Callable[[In], None] | None
    timeout_s: float
    threads: int = 1


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def scan_process_count() -> int:
    return min(core_count(), _MAX_SCAN_PROCESSES)


def start_for_scan(*modules: str) -> None:
    """Let the processes start, and import these modules, while the caller is still preparing."""
    count = scan_process_count() + 1  # Each directory's head start takes one.
    for decoder in [_Decoder.borrow(SCAN_NICENESS, *modules) for _ in range(count)]:
        decoder.give_back()


def stop_idle() -> None:
    """End the waiting processes, so that the next ones start with the current environment."""
    for decoder in list(_Decoder._idle):
        decoder.stop_if_idle()


class _Decoder:
    _idle: list["_Decoder"] = []
    _idle_lock = threading.Lock()

    def __init__(self, niceness: int, *modules: str) -> None:
        self.niceness = niceness
        self.waits_for_disk = False
        self.held: deque[list[Any]] = deque()
        self.reserved_for: Hashable = None  # Set while it works ahead.
        self.pipe, theirs = Pipe()
        with theirs:
            self.process = start_module(
                "ister.jobs.decoder_process",
                str(theirs.fileno()),
                str(niceness),
                *modules,
                env={"OPENBLAS_NUM_THREADS": "1"},
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
            )
        self._idle_timer: threading.Timer | None = None

    @classmethod
    def borrow(cls, niceness: int, *modules: str) -> "_Decoder":
        return cls.waiting(niceness) or cls(niceness, *modules)

    @classmethod
    def waiting(cls, niceness: int, reserved_for: Hashable = None) -> "_Decoder | None":
        with cls._idle_lock:
            for decoder in cls._idle:
                fits = (decoder.niceness, decoder.reserved_for) == (niceness, reserved_for)
                if fits and decoder.process.poll() is None:
                    cls._idle.remove(decoder)
                    assert decoder._idle_timer is not None
                    decoder._idle_timer.cancel()
                    decoder.reserved_for = None
                    return decoder
        return None

    @classmethod
    def count_working_ahead(cls) -> int:
        with cls._idle_lock:
            return sum(bool(decoder.held) for decoder in cls._idle)

    def give_way(self) -> None:
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self.process.pid, IDLE_NICENESS)

    def assign(self, work: "Work[In, Any]", batch: list[In]) -> None:
        self.held.append(batch)
        with suppress(OSError):  # Its death shows when we read.
            self.pipe.send((*work, batch))

    def give_back(self, reserved_for: Hashable = None) -> None:
        """Keep it warm for the next chunk, but not so long that an idle server holds its memory."""
        if self.held and reserved_for is None:
            self.stop()
            return
        self.reserved_for = reserved_for
        self._idle_timer = threading.Timer(IDLE_LIFETIME_S, self.stop_if_idle)
        self._idle_timer.daemon = True
        with self._idle_lock:
            self._idle.append(self)
        self._idle_timer.start()

    def note_disk_wait(self) -> None:
        """Note whether it is stuck in the kernel, as on a dead share. No file is to blame then."""
        import psutil

        with suppress(psutil.Error):
            status = psutil.Process(self.process.pid).status()
            if status != psutil.STATUS_ZOMBIE:
                self.waits_for_disk = status == psutil.STATUS_DISK_SLEEP

    def stop(self) -> None:
        self.pipe.close()
        self.process.kill()
        with suppress(subprocess.TimeoutExpired):  # A read from a dead mount cannot be killed.
            self.process.wait(2)

    def stop_if_idle(self) -> None:
        with self._idle_lock:
            if self not in self._idle:
                return
            self._idle.remove(self)
        self.stop()


class HeadStart:
    """Work that a waiting scan process begins, under a name, for a later `decode` to take over."""

    def __init__(self, name: Hashable) -> None:
        self._name = name
        self.decoder = _Decoder.waiting(SCAN_NICENESS, name)
        self._batches = self.decoder.held if self.decoder else deque()
        self.input_count = sum(map(len, self._batches))

    @property
    def inputs(self) -> list[Any]:
        return [one for batch in self._batches for one in batch]

    def add(self, work: Work[In, Any], batches: Iterable[list[In]]) -> None:
        """Begin these too, if a process is free. It keeps them for as long as it would idle."""
        if decoder := self.decoder or _Decoder.waiting(SCAN_NICENESS):
            if not decoder.held and _Decoder.count_working_ahead() >= core_count() - 1:
                decoder.give_way()  # Earlier head starts are needed sooner.
            for batch in batches:
                decoder.assign(work, batch)
            decoder.give_back(self._name if decoder.held else None)


def decode(
    function: Callable[[In], Out],
    inputs: Iterable[In],
    *,
    timeout_s: float,
    announce: Callable[[In], None] | None = None,
    niceness: int = 10,
    processes: int = 1,
    threads: int = 1,
    batch_size: int = 1,
    batches_ahead: int = 1,
    on_wait: Callable[[], None] = lambda: None,
    head_start: HeadStart | None = None,
) -> Generator[Outcome[In, Out], None, None]:
    """Yield an outcome for each input, in order only with one process.

    `function` must be importable without Django. `inputs` is drawn from as needed, so a
    generator that ends when time is up makes a time box. `timeout_s` is per input. `announce`
    sees all inputs of a batch before `function` sees the first. The outcomes of a
    `head_start` come too.
    """
    from ister.db.bulk import chunked  # Here, so that decoders can start before Django does.

    work = Work(function, announce, timeout_s, threads)
    decoders = [head_start.decoder] if head_start and head_start.decoder else []
    batches = chunked(inputs, batch_size)
    suspects: deque[In] = deque()
    isolated: _Decoder | None = None

    def least_busy(limit: int) -> _Decoder | None:
        ready = [d for d in decoders if d is not isolated and len(d.held) < limit]
        return min(ready, key=lambda d: len(d.held), default=None)

    def add_decoder() -> _Decoder:
        decoders.append(_Decoder.borrow(niceness))
        return decoders[-1]

    try:
        while True:
            if suspects and isolated is None:
                isolated = least_busy(1) or add_decoder()
                isolated.assign(work, [suspects.popleft()])
            while isolated is None and (len(decoders) < processes or least_busy(batches_ahead)):
                if (batch := next(batches, None)) is None:
                    break
                idle = least_busy(1) or (add_decoder() if len(decoders) < processes else None)
                (idle or min(decoders, key=lambda d: len(d.held))).assign(work, batch)
            busy = {decoder.pipe: decoder for decoder in decoders if decoder.held}
            if not busy:
                return
            on_wait()
            if isolated is not None:
                isolated.note_disk_wait()
            for pipe in wait(list(busy), _POLL_S):
                decoder = busy[pipe]  # type: ignore[index]
                alone, isolated = (True, None) if decoder is isolated else (False, isolated)
                try:
                    results = decoder.pipe.recv()
                except (EOFError, OSError):
                    decoders.remove(decoder)
                    decoder.stop()
                    lost = [item for held in decoder.held for item in held]
                    if alone:
                        yield Outcome(lost[0], None, _error_of_dead(decoder, timeout_s))
                    else:
                        suspects.extend(lost)
                    continue
                for item, (value, error) in zip(decoder.held.popleft(), results, strict=True):
                    yield Outcome(item, value, error)
    finally:
        for decoder in decoders:
            decoder.give_back()


def _error_of_dead(decoder: _Decoder, timeout_s: float) -> Exception:
    """Return a DecoderCrashError if its one input is to blame, and otherwise an OSError."""
    status = decoder.process.returncode
    ending = Ending.TIMED_OUT if status is None else ending_of(status)  # None: stuck in the kernel.
    if ending is Ending.TIMED_OUT and decoder.waits_for_disk:
        return TimeoutError(f"The disk did not answer for {timeout_s:g} s")
    if ending in (Ending.KILLED, Ending.EXITED):
        return OSError(f"The decoder {describe_ending(status)}")
    what = f"hung for {timeout_s:g} s" if ending is Ending.TIMED_OUT else "crashed"
    return DecoderCrashError(f"The decoder {what} on this file. Remux or replace it.")
