"""Giving memory back to the system when a long-lived process has nothing to do."""

import ctypes
import gc
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from typing import Any, Protocol, TypeVar
from weakref import WeakSet

QUIET_S = 5
QUIET_SHARE_OF_CORE = 0.02
WORTH_RELEASING_CPU_S = 0.5  # Less work than this cannot have gathered much.
_THREADS_END_WITHIN_S = 0.2
_LIBC = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_LIBC, "malloc_trim")
_M_ARENA_MAX = -8
Result = TypeVar("Result")


class Holder(Protocol):
    def release(self) -> None:
        """Drop what can be had again. Called on another thread, perhaps during work."""


holders: WeakSet[Holder] = WeakSet()


class Threads(Executor):
    """A pool whose threads end on `release`, and with them their database connections."""

    def __init__(self, size: int, name: str) -> None:
        self._new_pool = partial(ThreadPoolExecutor, size, name)
        self._pool = self._new_pool()
        self._unfinished: set[Future[Any]] = set()
        self._lock = threading.Lock()
        holders.add(self)

    def submit(self, task: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        with self._lock:
            future = self._pool.submit(task, *args, **kwargs)
            self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._pool.shutdown(wait, cancel_futures=cancel_futures)

    def release(self) -> None:
        with self._lock:
            if not self._unfinished:  # Or threads that are stuck would add up past the size.
                self._pool.shutdown(wait=False)
                self._pool = self._new_pool()


def release_when_quiet() -> None:
    """Call it once the imports are done: what exists by then is never collected."""
    if _IS_GLIBC:
        # It cannot trim the ends of the further heaps that it would make for threads.
        _LIBC.mallopt(_M_ARENA_MAX, 1)
    gc.collect()
    gc.freeze()
    threading.Thread(target=_watch, name="idling", daemon=True).start()


def release() -> None:
    for holder in list(holders):
        holder.release()
    time.sleep(_THREADS_END_WITHIN_S)
    gc.collect()
    # Left alone, glibc keeps whatever lies between blocks that are still in use.
    if _IS_GLIBC:
        _LIBC.malloc_trim(0)


def _watch() -> None:
    released_at_cpu_s = 0.0
    while True:
        began_cpu_s = time.process_time()
        time.sleep(QUIET_S)
        is_quiet = time.process_time() - began_cpu_s < QUIET_S * QUIET_SHARE_OF_CORE
        if is_quiet and began_cpu_s - released_at_cpu_s > WORTH_RELEASING_CPU_S:
            release()
            released_at_cpu_s = time.process_time()
