"""The upload routes of a server, with its passing failures retried."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import msgspec

from ister.errors import IsterError
from ister.net import client
from ister.net.errors import RefusedError, RemoteError, StatusError
from ister.net.transfer import Request
from upload.messages import Ack, Problem

T = TypeVar("T")
# Long enough for a restart, and for the server to give up on a connection that went silent.
PATIENCE_S = 180
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.25, 8
# Completing a file on S3, or on a second disk, can keep the server silent for long.
SILENCE_S = 600
_PASSING = frozenset({408, 429, 500, 502, 503, 504})


class RefusalError(IsterError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Server:
    def __init__(self, url: str, token: str, on_retry: Callable[[str], None]) -> None:
        self.url = url.rstrip("/")
        self.stopping = threading.Event()
        self._token = token
        self._on_retry = on_retry

    def ask(self, path: str, answer: type[T], body: object = None) -> T:
        """Send one request: a GET if there is no body. An Ack may also come with a 409."""
        is_raw = body is None or isinstance(body, bytes)
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/octet-stream" if is_raw else "application/json",
        }
        request = Request(
            f"{self.url}/library-upload/{path}",
            "GET" if body is None else "POST",
            headers,
            body if body is None or isinstance(body, bytes) else msgspec.json.encode(body),
            stall_timeout_s=SILENCE_S,
        )
        try:
            with client.open_request(request) as reply:
                return msgspec.json.decode(b"".join(reply), type=answer)
        except StatusError as error:
            if error.status == 409 and answer is Ack:
                with suppress(msgspec.DecodeError):
                    return msgspec.json.decode(error.body, type=answer)
            raise RefusalError(_explain(error), error.status) from error
        except msgspec.DecodeError as error:
            raise IsterError(f"{self.url} does not answer as Ister does. Check --to.") from error

    def insist(self, path: str, answer: type[T], body: object = None) -> T:
        """Send a request that is safe to repeat, and retry it after a passing failure."""
        pause_s, failing_since = FIRST_PAUSE_S, None
        while True:
            try:
                return self.ask(path, answer, body)
            except (RemoteError, RefusalError) as error:
                is_final = isinstance(error, RefusalError) and error.status not in _PASSING
                failing_since = failing_since or time.monotonic()
                is_late = time.monotonic() - failing_since > PATIENCE_S
                if is_final or is_late or isinstance(error, RefusedError):
                    raise
                if pause_s == 4 * FIRST_PAUSE_S:
                    self._on_retry(str(error))
                if self.stopping.wait(pause_s):
                    raise
                pause_s = min(2 * pause_s, LONGEST_PAUSE_S)


def _explain(error: StatusError) -> str:
    if error.status == 401:
        return "The server refused the token. Make one there with `ister user token NAME`."
    if error.status == 413:
        return "A proxy refused the size of a request. Let it pass bodies of 64 MiB."
    try:
        return msgspec.json.decode(error.body, type=Problem).detail
    except msgspec.DecodeError:
        return f"{error}. Check --to."
