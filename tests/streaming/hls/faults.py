"""Files that misbehave in the child process that opens them."""

import faulthandler
import io
import os
import time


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
