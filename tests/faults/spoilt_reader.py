"""The scan's reader, but crashing or hanging on the files whose names ask for it."""

from scanning import read_task
from tests.jobs import bad_decoders

TIMEOUT_S = 3


def read_file(task):
    bad_decoders.decode(task.path.partition(".")[0])
    return read_task.read_file(task)
