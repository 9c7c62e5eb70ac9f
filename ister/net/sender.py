"""Sends a payload with Range, HEAD and ETag. A slow client costs a socket, never a thread."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, BinaryIO

from aiohttp import HttpVersion11, web

from ister.net.payload import Payload

logger = logging.getLogger(__name__)
IDLE_S = 30  # A connection that sends no whole request for this long is closed.
# Apart from the views' threads, so that stalled sources hold up no other request.
fetchers = ThreadPoolExecutor(64, "fetch")
_ONE_RANGE = re.compile(r"\s*bytes\s*=\s*([0-9]{0,40})\s*-\s*([0-9]{0,40})\s*", re.IGNORECASE)


def http_server(
    handle: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]], **limits: Any
) -> web.Server:
    """Return a server that keeps no access log, as stream tokens travel in URLs."""
    return web.Server(
        handle, access_log=None, auto_decompress=False, keepalive_timeout=IDLE_S, **limits
    )


async def send(
    request: web.BaseRequest,
    payload: Payload,
    headers: Mapping[str, str] | Iterable[tuple[str, str]] = (),
) -> web.StreamResponse:
    response = web.StreamResponse(headers=headers)
    try:
        part = _describe(request, payload, response)
        if request.method == "HEAD" or part == range(0):
            await response.prepare(request)
        elif payload.file is not None and part is not None:
            await _send_file(request, response, payload.file, part)
        elif payload.chunks is not None:
            start, stop = (0, None) if part is None else (part.start, part.stop)
            await _send_chunks(request, response, _lazily(payload, start, stop))
        await response.write_eof()
    except OSError as error:
        if not response.prepared and request.transport is not None:
            logger.warning("Cannot send %s: %s", request.path, error)
            return web.Response(status=404 if isinstance(error, FileNotFoundError) else 502)
        # The client left, or the source failed. After the headers, we can only hang up.
        if request.transport is not None:
            request.transport.abort()
    finally:
        if payload.file is not None:
            payload.file.close()
    return response


def _describe(
    request: web.BaseRequest, payload: Payload, response: web.StreamResponse
) -> range | None:
    """Set status and headers. Return the bytes to send, or None for all of an unknown size."""
    response.headers["Content-Type"] = payload.content_type
    etag = f'"{payload.etag}"'
    if payload.etag:
        response.headers["ETag"] = etag
        if any(known.value in (payload.etag, "*") for known in request.if_none_match or ()):
            response.set_status(304)
            return range(0)
    if payload.size is None:
        return None
    response.headers["Accept-Ranges"] = "bytes"
    unchanged = request.headers.get("If-Range", etag) == etag
    part = requested_range(request.headers.get("Range"), payload.size) if unchanged else None
    if part is None:
        part = range(payload.size)
    elif part:
        response.set_status(206)
        response.headers["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{payload.size}"
    else:
        response.set_status(416)
        response.headers["Content-Range"] = f"bytes */{payload.size}"
    response.content_length = len(part)
    return part


async def _send_file(
    request: web.BaseRequest, response: web.StreamResponse, file: BinaryIO, part: range
) -> None:
    await response.prepare(request)
    await response.write(b"")  # Flushes the headers, which sendfile would overtake.
    if request.transport is None or request.transport.is_closing():
        raise ConnectionResetError
    loop = asyncio.get_running_loop()
    if await loop.sendfile(request.transport, file, part.start, len(part)) < len(part):
        raise OSError("The file shrank while it was sent")


def _lazily(payload: Payload, start: int, stop: int | None) -> Iterator[bytes]:
    """Yield the chunks. Opening them may block, so it is put off until a worker thread reads."""
    assert payload.chunks is not None
    yield from payload.chunks(start, stop)


async def _send_chunks(
    request: web.BaseRequest, response: web.StreamResponse, chunks: Iterator[bytes]
) -> None:
    loop = asyncio.get_running_loop()
    sent = 0
    try:
        # The first chunk comes before the headers, so that a dead source still gets a status.
        chunk = await loop.run_in_executor(fetchers, next, chunks, None)
        await response.prepare(request)
        while chunk is not None:
            await response.write(chunk)
            sent += len(chunk)
            chunk = await loop.run_in_executor(fetchers, next, chunks, None)
    finally:
        with suppress(RuntimeError):  # The interpreter is shutting down.
            fetchers.submit(chunks.close)  # type: ignore[attr-defined]
    if sent < (response.content_length or 0):
        raise OSError("The source ended early")


def requested_range(header: str | None, size: int) -> range | None:
    """Return the bytes asked for: None for all of them, an empty range if none exists.

    A header that is malformed or names several ranges is ignored, as RFC 9110 allows.
    """
    match = _ONE_RANGE.fullmatch(header or "")
    if match is None or not (match[1] or match[2]):
        return None
    if not match[1]:
        return range(max(size - int(match[2]), 0), size)
    first = int(match[1])
    if not match[2]:
        return range(first, size)
    last = int(match[2])
    return range(first, min(last + 1, size)) if first <= last else None


async def invite_body(request: web.BaseRequest) -> None:
    """Answer `Expect: 100-continue`, which aiohttp leaves to us. Call it before reading a body."""
    is_waiting = request.headers.get("Expect", "").lower() == "100-continue"
    if is_waiting and request.version >= HttpVersion11:
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        request.writer.output_size = 0
