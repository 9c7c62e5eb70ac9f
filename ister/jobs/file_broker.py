"""kombu's filesystem transport, publishing by rename: the stock one lets half a message be read."""

import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps

_published = threading.Event()


class Channel(filesystem.Channel):
    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:  # type: ignore[override]
        draft = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4()}.draft")
        try:
            draft.write_text(dumps(message))
            draft.rename(draft.with_suffix(f".{queue}.msg"))
        except OSError:
            draft.unlink(missing_ok=True)
            raise
        _published.set()


class Transport(filesystem.Transport):
    Channel = Channel

    def drain_events(self, connection: Any, timeout: float | None = None, **kwargs: Any) -> None:
        """Poll for the messages of other processes, but take our own at once: a chain has many."""
        assert self.cycle is not None
        started = time.monotonic()
        while True:
            _published.clear()
            with suppress(Empty):
                self.cycle.get(self._deliver, timeout=timeout)
                return
            if timeout is not None and time.monotonic() - started >= timeout:
                raise TimeoutError
            _published.wait(self.polling_interval)
