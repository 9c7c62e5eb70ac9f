"""Files that misbehave in the child process that opens them."""

import faulthandler
import io
import os
import time
from itertools import count

from ister.streaming.hls.h264 import H264Encoder


def crash():
    faulthandler.disable()
    os.abort()


def hang():
    time.sleep(600)


class FailingFile(io.FileIO):
    """Loses its storage a third of the way in."""

    def read(self, size=-1):
        if 1 / 3 < self.tell() / os.fstat(self.fileno()).st_size < 2 / 3:
            raise OSError(5, "Input/output error")
        return super().read(size)


class LoggedFile(io.FileIO):
    """Notes beside itself which processes opened it."""

    def __init__(self, path):
        super().__init__(path)
        with path.with_name("opened").open("a") as log:
            print(os.getpid(), file=log)


class CrashingEncoder(H264Encoder):
    def options_for(self, quality):
        crash()


class FailsMidway(H264Encoder):
    """Makes one segment in a process, and fails on the next."""

    segments = count()

    def options_for(self, quality):
        return self.fail() if next(self.segments) else super().options_for(quality)

    def fail(self):
        return {"preset": "unknown"}


class CrashesMidway(FailsMidway):
    fail = staticmethod(crash)


class HangsMidway(FailsMidway):
    fail = staticmethod(hang)
