"""A directory that another node reaches, through that node's web port."""

import builtins
import errno
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO, TypeVar
from urllib.parse import quote

import msgspec

from ister.net import client
from ister.net.errors import RemoteError, StatusError
from ister.storage.base import Entry, Storage
from ister.storage.blocks import OneVersion, open_blocks
from ister.storage.peer_tokens import make_token

MAX_LISTING_BYTES = 256 * 1024 * 1024
PING_TIMEOUT_S = 3
T = TypeVar("T")


class PeerStorage(Storage):
    """A directory on another node. The spec holds its URL there, and the node as connection."""

    parallel_reads = 4

    def list(self, folder: str) -> list[Entry]:
        return self._ask("list", folder, builtins.list[Entry])

    def files_under(self, folder: str) -> Iterator[tuple[str, Entry]]:
        return iter(self._ask("tree", folder, builtins.list[tuple[str, Entry]]))

    def stat(self, path: str) -> Entry:
        return self._ask("stat", path, Entry)

    def open(self, path: str, size: int | None = None) -> BinaryIO:
        size = self.stat(path).size if size is None else size
        return open_blocks(partial(self._read, path, OneVersion(size)), size)

    def chunks(self, path: str, start: int, stop: int | None) -> Iterator[bytes]:
        return iter(()) if start == stop else self._read(path, OneVersion(None), start, stop)

    def write(self, path: str, data: bytes) -> None:
        with self._request("write", path) as (url, headers):
            client.fetch(url, method="POST", headers=headers, body=data)

    def _read(
        self, path: str, version: OneVersion, start: int, stop: int | None
    ) -> Generator[bytes, None, None]:
        with (
            self._request("download", path) as (url, headers),
            client.stream(url, start=start, length=stop and stop - start, headers=headers) as reply,
        ):
            version.check(reply.size, reply.headers.get("etag"))
            yield from reply

    def _ask(self, action: str, path: str, kind: type[T]) -> T:
        with self._request(action, path) as (url, headers):
            reply = client.fetch(url, headers=headers, max_bytes=MAX_LISTING_BYTES)
            return msgspec.json.decode(reply.body, type=kind)

    @contextmanager
    def _request(self, action: str, path: str) -> Iterator[tuple[str, dict[str, str]]]:
        with _explained(self.spec.connection or "", self.spec.location):
            url = f"{self.spec.location}/{action}?path={quote(path)}"
            yield url, {"Authorization": make_token(self.spec.key, action, path)}


def ping(name: str, node_url: str, key: str) -> None:
    """Raise OSError unless the node of this name answers there, and accepts our tokens."""
    with _explained(name, node_url):
        headers = {"Authorization": make_token(key, "ping", "")}
        reply = client.fetch(f"{node_url}/nodes/ping", headers=headers, timeout_s=PING_TIMEOUT_S)
        answered = msgspec.json.decode(reply.body, type=str)
    if answered != name:
        raise OSError(errno.EHOSTUNREACH, f"The URL of the node {name} leads to {answered}")


@contextmanager
def _explained(name: str, url: str) -> Iterator[None]:
    if not url.startswith("http"):
        raise OSError(errno.EHOSTUNREACH, f"The node {name} has no ISTER_NODE_URL")
    try:
        yield
    except (RemoteError, msgspec.DecodeError) as error:
        # A proxy's 404 does not mean that a file is gone.
        if isinstance(error, StatusError) and "problem+json" in error.headers.get(
            "content-type", ""
        ):
            number = errno.ENOENT if error.status == 404 else errno.EIO
            detail = msgspec.json.decode(error.body)["detail"].rstrip(".")
            raise OSError(number, f"The node {name} says: {detail}") from error
        problem = f"The node {name} cannot be reached ({error})"
        raise OSError(errno.EHOSTUNREACH, problem) from error
