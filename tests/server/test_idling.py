"""What a process lets go of when it has nothing to do."""

import threading

from ister import idling
from tests.support.installation import wait_until


def test_idle_threads_end_and_the_pool_still_works():
    pool = idling.Threads(2, "test")
    first = pool.submit(threading.current_thread).result()
    wait_until(lambda: pool.release() or not first.is_alive(), 20)
    assert pool.submit(threading.current_thread).result() is not first
    pool.shutdown()


def test_stuck_threads_do_not_add_up():
    pool, unstuck = idling.Threads(1, "test"), threading.Event()
    pool.submit(unstuck.wait, 20)
    idling.release()
    queued = pool.submit(unstuck.is_set)
    threading.Timer(0.05, unstuck.set).start()
    assert queued.result()
    pool.shutdown()
