"""Gives each user a fair share of a pool of threads. A request that waits takes no thread."""

import asyncio
import io
import re
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache

from ister.db.work_limit import Work
from ister.idling import Threads

_KNOWN_CREDENTIALS = 4096
_IN_QUERY = re.compile("(?:^|&)(?:token|u|apiKey)=([^&]*)")
Result = TypeVar("Result")
_callers: LRUCache[int, Hashable] = LRUCache(_KNOWN_CREDENTIALS)


class SharedThreads(Threads):
    def __init__(self, size: int, share: int, name: str) -> None:
        super().__init__(size, name)
        self._share = share
        self._shares: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    async def run(
        self,
        environ: dict[str, Any],
        work: Work,
        task: Callable[[], Result],
        is_wanted: Callable[[], bool],
    ) -> Result:
        """Run a request within the share of the user whom its credential last turned out to be."""
        credential = _credential(environ)
        owner = _callers.get(credential, credential)
        async with self._shares.setdefault(owner, asyncio.Semaphore(self._share)):
            try:
                return await work.run(self, task, is_wanted)
            finally:
                if work.caller is not None:
                    _callers[credential] = "caller", work.caller


def _credential(environ: dict[str, Any]) -> int:
    """Return a hash of all that could sign the request in, or else of its address."""
    query, body = environ["QUERY_STRING"], environ.get("wsgi.input")
    if isinstance(body, io.BytesIO) and environ["PATH_INFO"].startswith("/rest/"):
        query += "&" + body.getvalue().decode("latin-1")  # Music apps may sign in with a form.
    given = (
        environ.get("HTTP_AUTHORIZATION"),
        environ.get("HTTP_COOKIE"),
        *_IN_QUERY.findall(query),
    )
    return hash(given if any(given) else environ["REMOTE_ADDR"])
