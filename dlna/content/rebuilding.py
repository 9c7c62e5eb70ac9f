"""Reading a large library in a process of its own, which takes the time and the memory with it."""

import asyncio
import os
import pickle
import subprocess
import sys
from typing import TYPE_CHECKING

import django
from django.conf import settings as django_settings
from django.db import connection

from dlna.config import DlnaConfig

if TYPE_CHECKING:
    from dlna.content.packing import Shelf
    from dlna.content.shelves import SharedLibrary

NICENESS = 5


async def load_shelf_apart(library: "SharedLibrary", settings: DlnaConfig) -> "Shelf":
    with subprocess.Popen(
        [sys.executable, "-Pm", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        process_group=0,  # Keeps Ctrl-C away.
        env=os.environ
        | {
            "PYTHONPATH": os.pathsep.join(sys.path),
            "DJANGO_SETTINGS_MODULE": "ister.settings.lean",
        },
    ) as process:
        assert process.stdin is not None and process.stdout is not None
        try:
            with process.stdin as request:
                pickle.dump(connection.settings_dict, request)
                pickle.dump((library, settings), request)
            return await asyncio.to_thread(pickle.load, process.stdout)
        finally:
            process.kill()


def _main() -> None:
    os.nice(NICENESS)
    django_settings.DATABASES["default"] = pickle.load(sys.stdin.buffer)
    django.setup()
    from dlna.content.shelves import load_shelf

    pickler = pickle.Pickler(sys.stdout.buffer)
    pickler.dump(load_shelf(*pickle.load(sys.stdin.buffer)))
    sys.stdout.flush()


if __name__ == "__main__":
    _main()
