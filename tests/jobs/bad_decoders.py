"""A decoder function that misbehaves on request."""

import ctypes
import os
import signal
import time
from pathlib import Path


def decode(order):
    if order == "crash":
        ctypes.string_at(0)
    elif order == "hang":
        time.sleep(60)
    elif order == "outage":
        raise TimeoutError("The disk is away")
    elif order == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    elif isinstance(order, Path) and not order.exists():
        order.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return order
