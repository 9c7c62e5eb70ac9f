"""Applies a large change in a child process, so that the server stays quick and small."""

import asyncio
import gc
import os
import pickle
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import django
from django.conf import settings as django_settings
from django.db import connection

from ister.children import describe_ending, start_module

if TYPE_CHECKING:  # The child imports this module before any model.
    from dlna.content.updating import Order

NICENESS = 5


async def update_index_apart(order: "Order") -> Path:
    env = {"DJANGO_SETTINGS_MODULE": "ister.settings.lean"}
    with start_module(__name__, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin is not None and process.stdout is not None
        try:
            with process.stdin as request:
                pickle.dump(connection.settings_dict, request)
                pickle.dump(order, request)
            path: Path = await asyncio.to_thread(pickle.load, process.stdout)
        except (EOFError, BrokenPipeError) as error:
            status = await asyncio.to_thread(process.wait)
            raise OSError(f"The process that read it {describe_ending(status)}") from error
        finally:
            process.kill()
    return path


def _main() -> None:
    os.nice(NICENESS)
    gc.set_threshold(100_000)  # It would keep looking through objects that form no cycle.
    django_settings.DATABASES["default"] = pickle.load(sys.stdin.buffer)
    django.setup()
    from dlna.content.updating import update_index

    pickle.dump(update_index(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
    sys.stdout.flush()


if __name__ == "__main__":
    _main()
