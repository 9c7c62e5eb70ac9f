"""A thread for work that must leave most of the time to requests."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

REST_PER_WORK = 3
MAX_REST_S = 0.05
Result = TypeVar("Result")


class RestingThread(ThreadPoolExecutor):
    """Rests after each task, since a busy thread takes the interpreter from all the others."""

    def __init__(self, name: str) -> None:
        super().__init__(1, name)
        self._rested_at = 0.0

    def submit(self, task: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        return super().submit(self._run, partial(task, *args, **kwargs))

    def _run(self, task: Callable[[], Result]) -> Result:
        time.sleep(max(self._rested_at - time.monotonic(), 0))
        began_s = time.thread_time()
        try:
            return task()
        finally:
            rest_s = REST_PER_WORK * (time.thread_time() - began_s)
            self._rested_at = time.monotonic() + min(rest_s, MAX_REST_S)
