"""Indexes a large library in a child process, so that the server stays quick and small."""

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
from ister.children import describe_ending, start_module

if TYPE_CHECKING:
    from dlna.content.libraries import SharedLibrary
    from dlna.content.library_index import LibraryIndex

NICENESS = 5


async def load_index_apart(library: "SharedLibrary", settings: DlnaConfig) -> "LibraryIndex":
    from dlna.content.index_cache import recall  # The child imports this module before any model.

    env = {"DJANGO_SETTINGS_MODULE": "ister.settings.lean"}
    with start_module(__name__, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin is not None and process.stdout is not None
        try:
            with process.stdin as request:
                pickle.dump(connection.settings_dict, request)
                pickle.dump((library, settings), request)
            unsaved: LibraryIndex | None = await asyncio.to_thread(pickle.load, process.stdout)
        except (EOFError, BrokenPipeError) as error:
            status = await asyncio.to_thread(process.wait)
            raise OSError(f"The process that read it {describe_ending(status)}") from error
        finally:
            process.kill()
    if unsaved is not None:
        return unsaved
    if (recalled := await asyncio.to_thread(recall, library, settings)) is None:
        raise OSError("What was just written to the data folder cannot be read")
    return recalled.index


def _main() -> None:
    os.nice(NICENESS)
    gc.disable()  # It would look through millions of objects that form no cycle.
    django_settings.DATABASES["default"] = pickle.load(sys.stdin.buffer)
    django.setup()
    from dlna.content.index_cache import keep
    from dlna.content.loading import load_index

    library, settings = pickle.load(sys.stdin.buffer)
    index = load_index(library, settings)
    pickle.dump(None if keep(library, settings, index) else index, sys.stdout.buffer)
    sys.stdout.flush()


if __name__ == "__main__":
    _main()
