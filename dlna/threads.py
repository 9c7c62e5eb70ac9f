"""Blocking work, kept off the event loop."""

import asyncio
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from django.db import close_old_connections

from ister.idling import Threads

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Pool(Threads):
    async def run(
        self,
        function: Callable[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        def work() -> Result:
            close_old_connections()  # As before a request: the database may have restarted.
            return function(*args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self, work)


# Separate pools, so that a locked database or a stalled source holds up only work of its own kind.
READS = Pool(2, "dlna-read")
WRITES = Pool(1, "dlna-write")
SOURCES = Pool(16, "dlna-source")
PICTURES = Pool(2, "dlna-picture")
