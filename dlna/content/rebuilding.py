"""Reading a large library in a process of its own, which takes the time and the memory with it."""

import asyncio
import gc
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
    from dlna.content.libraries import SharedLibrary
    from dlna.content.library_index import LibraryIndex

NICENESS = 5


async def load_shelf_apart(library: "SharedLibrary", settings: DlnaConfig) -> "LibraryIndex":
    from dlna.content.index_cache import recall  # The child imports this module before any model.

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
            unkept: LibraryIndex | None = await asyncio.to_thread(pickle.load, process.stdout)
        finally:
            process.kill()
    if unkept is not None:
        return unkept
    if (recalled := await asyncio.to_thread(recall, library, settings)) is None:
        raise OSError("What was just written to the data folder cannot be read")
    return recalled.shelf


def _main() -> None:
    os.nice(NICENESS)
    gc.disable()  # It would look through millions of objects that form no cycle.
    django_settings.DATABASES["default"] = pickle.load(sys.stdin.buffer)
    django.setup()
    from dlna.content.index_cache import keep
    from dlna.content.loading import load_shelf

    library, settings = pickle.load(sys.stdin.buffer)
    shelf = load_shelf(library, settings)
    pickle.dump(None if keep(library, settings, shelf) else shelf, sys.stdout.buffer)
    sys.stdout.flush()


if __name__ == "__main__":
    _main()
