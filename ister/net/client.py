"""The one outbound client: HTTP(S) and FTP(S), safe to call from any thread.

What an admin named may be at a private address. What a public host named may not: fetch a URL
that was found in a reply with `public_only=reply.public`. Redirects follow that rule by themselves.
Every failure, a status of 400 or more included, is a `RemoteError`.
"""

import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

from ister.net import urls
from ister.net.errors import RefusedError, RemoteError, StatusError
from ister.net.transfer import STALL_TIMEOUT_S, NoTlsError, Request, Transfer

FETCH_TIMEOUT_S = 30.0
MAX_FETCH_BYTES = 16 * 1024 * 1024
MAX_ERROR_BODY_BYTES = 64 * 1024
MAX_REDIRECTS = 10

_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_HEADERS_FOR_ANY_HOST = frozenset({"accept", "accept-language", "content-type", "user-agent"})
_CONTENT_RANGE = re.compile(r"bytes[ =](\d{1,19})-\d+/(\d{1,19})?", re.ASCII)

# "ftps" means TLS from the first byte to some servers, and AUTH TLS to the others.
_auth_tls_origins: set[str] = set()


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]  # names in lower case
    body: bytes
    url: str  # after redirects
    public: bool  # whether the host that answered is on the public internet


class Stream:
    """A body that arrives as it is iterated. Close it, or use it in a `with`."""

    def __init__(self, transfer: Transfer, first: bytes, start: int, length: int | None) -> None:
        self.status = transfer.status
        self.headers: Mapping[str, str] = transfer.headers
        self.url = transfer.request.url
        self.public = transfer.public
        self.size: int | None = None  # of the whole resource, whatever part was asked for
        sent_from = start if transfer.is_ftp else 0
        declared = self.headers.get("content-length", "")
        if self.status == 206:
            part = _CONTENT_RANGE.match(self.headers.get("content-range", ""))
            sent_from = int(part[1]) if part else start
            self.size = int(part[2]) if part and part[2] else None
        elif declared.isdecimal() and len(declared) < 20:
            self.size = int(declared)
        self._transfer = transfer
        self._chunks = _part(transfer, first, start - sent_from, length)

    def __iter__(self) -> Iterator[bytes]:
        return self._chunks

    def close(self) -> None:
        self._transfer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def fetch(
    url: str,
    *,
    method: str = "GET",
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    public_only: bool = False,
    max_bytes: int = MAX_FETCH_BYTES,
    timeout_s: float = FETCH_TIMEOUT_S,
) -> Reply:
    """Return a whole reply, within `timeout_s` and `max_bytes` (counted after decompression)."""
    request = Request(
        url,
        method,
        headers or {},
        body,
        public_only,
        compressed=True,
        max_bytes=max_bytes,
        timeout_s=timeout_s,
        stall_timeout_s=timeout_s,
    )
    with open_request(request) as reply:
        return Reply(reply.status, reply.headers, b"".join(reply), reply.url, reply.public)


def stream(
    url: str,
    *,
    start: int = 0,
    length: int | None = None,
    headers: Mapping[str, str] | None = None,
    public_only: bool = False,
    stall_timeout_s: float = STALL_TIMEOUT_S,
) -> Stream:
    """Open `length` bytes from `start`, also from a server that ignores Range. No total timeout."""
    last = start + length - 1 if length else ""
    request = Request(
        url,
        headers=headers or {},
        public_only=public_only,
        byte_range=f"{start}-{last}" if start or length else None,
        stall_timeout_s=stall_timeout_s,
    )
    return open_request(request, start, length)


def open_request(request: Request, start: int = 0, length: int | None = None) -> Stream:
    """Send a request and follow its redirects, up to the first bytes of the final body."""
    asked = urls.redact(request.url)
    if not urls.is_remote(request.url):
        raise RefusedError(f"{asked}: only http, https, ftp and ftps URLs can be fetched")
    for _ in range(MAX_REDIRECTS + 1):
        began = time.monotonic()
        transfer, first = _begin(request)
        if transfer.status < 300 or transfer.status == 304:
            return Stream(transfer, first, start, length)
        if transfer.status not in _REDIRECTS or "location" not in transfer.headers:
            body = b"".join(_part(transfer, first, 0, MAX_ERROR_BODY_BYTES))
            problem = f"the server answered {transfer.status} {transfer.reason!a:.60}"
            problem = problem.replace("'", "").strip()
            raise StatusError(transfer.explain(problem), transfer.status, transfer.headers, body)
        transfer.close()
        request = _redirected(transfer)
        if request.timeout_s is not None:
            request = replace(request, timeout_s=request.timeout_s - (time.monotonic() - began))
    raise RemoteError(f"{asked}: more than {MAX_REDIRECTS} redirects")


def _begin(request: Request) -> tuple[Transfer, bytes]:
    url = urls.split(request.url)
    attempt = request
    if url.origin in _auth_tls_origins:
        attempt = replace(request, url=str(url._replace(scheme="ftp")), upgrade_to_tls=True)
    transfer = Transfer(attempt)
    transfer.request = request  # replies and errors name the URL that was asked for
    try:
        return transfer, transfer.read()
    except BaseException as error:
        transfer.close()
        if not isinstance(error, NoTlsError):
            _auth_tls_origins.discard(url.origin)
            raise
    _auth_tls_origins.add(url.origin)
    return _begin(request)


def _redirected(transfer: Transfer) -> Request:
    request = transfer.request
    url = urls.resolve(request.url, transfer.headers["location"])
    source, target = urls.split(request.url), urls.split(url)
    if not target.is_web:
        raise RefusedError(transfer.explain("redirects to something that is not http or https"))
    headers = request.headers
    if target.origin != source.origin:
        headers = {k: v for k, v in headers.items() if k.lower() in _HEADERS_FOR_ANY_HOST}
    elif target.login is None:
        url = str(target._replace(login=source.login))
    if request.method != "HEAD" and (
        transfer.status == 303 or (transfer.status < 303 and request.method == "POST")
    ):
        request = replace(request, method="GET", body=None)
    return replace(request, url=url, headers=headers, public_only=transfer.public)


def _part(transfer: Transfer, chunk: bytes, skip: int, length: int | None) -> Iterator[bytes]:
    try:
        if skip < 0:
            raise RemoteError(transfer.explain("the server sent another range than was asked for"))
        while chunk:
            wanted = chunk[skip : None if length is None else skip + length]
            skip = max(0, skip - len(chunk))
            if wanted:
                yield wanted
            if length is not None:
                length -= len(wanted)
                if length == 0:
                    return
            chunk = transfer.read()
    finally:
        transfer.close()
