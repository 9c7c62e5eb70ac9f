"""The main program of a decoder process: runs batches of calls until its parent goes away.

It has no database and no Django. A call that overruns its time is ended by SIGALRM, whose
default action works even while native code holds the interpreter.
"""

import gc
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any


def main(descriptor: int, niceness: int, modules: list[str]) -> None:
    os.nice(niceness)
    gc.set_threshold(20_000)
    sys.setswitchinterval(0.001)  # The parent waits whenever the listener does.
    parent = Connection(descriptor)
    batches: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(parent, batches), daemon=True).start()
    for name in modules:
        import_module(name)
    # Replies leave on their own thread, so that work goes on while the parent is committing.
    replies = ThreadPoolExecutor(1)
    while True:
        function, announce, timeout_s, threads, inputs = pickle.loads(batches.get())
        if announce is not None:
            _run(announce, inputs, timeout_s, threads=1)
        replies.submit(parent.send_bytes, pickle.dumps(_run(function, inputs, timeout_s, threads)))


def _listen(parent: Connection, batches: "queue.SimpleQueue[bytes]") -> None:
    try:
        while True:
            batches.put(parent.recv_bytes())
    finally:
        os._exit(0)


def _run(
    function: Callable[[Any], Any], inputs: list[Any], timeout_s: float, threads: int
) -> list[tuple[Any, Exception | None]]:
    def call(argument: Any) -> tuple[Any, Exception | None]:
        signal.setitimer(signal.ITIMER_REAL, timeout_s)
        try:
            return function(argument), None
        except Exception as error:
            return None, _portable(error)

    try:
        if threads == 1:
            return [call(argument) for argument in inputs]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(call, inputs))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _portable(error: Exception) -> Exception:
    """Return an error that the parent can unpickle without importing a decoder's library."""
    if type(error).__module__.startswith(("builtins", "ister.", "scanning.")):
        try:
            return pickle.loads(pickle.dumps(error))
        except Exception:
            pass
    kind = OSError if isinstance(error, OSError) else RuntimeError
    return kind(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
