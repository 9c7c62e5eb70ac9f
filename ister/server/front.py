"""The HTTP front: aiohttp owns the sockets, and Django answers on a pool of threads.

A thread is only taken once a request has arrived, and is free again before the reply is sent.
"""

import asyncio
import io
import re
import resource
import sys
from concurrent.futures import CancelledError
from functools import partial
from typing import Any
from urllib.parse import unquote_to_bytes

from aiohttp import StreamReader, web
from django.core.exceptions import PermissionDenied
from django.core.handlers.wsgi import WSGIHandler, WSGIRequest
from multidict import CIMultiDict

from ister.api.websocket import Websockets
from ister.db.work_limit import Work
from ister.net.payload import Payload
from ister.net.responses import PayloadResponse
from ister.net.sender import http_server, invite_body, send
from ister.rest import HttpError
from ister.server.forwarding import Forwarding
from ister.server.shares import SharedThreads

# A larger body is streamed to its view, but only from a caller who has signed in.
BUFFERED_BODY_BYTES = 1024 * 1024
MAX_URL_BYTES = 256 * 1024  # Music apps put all the songs of a playlist or a queue in one.
BODY_STALL_S = 60  # A streamed body may pause this long, and a buffered one take as long in all.
# A download holds a socket and a file, and a process starts with room for as few as 256.
OPEN_FILES = 10_240
_UPLOAD_ROUTE = "/library-upload/"  # Its bodies are streamed whatever their size.
# Each kind of waiting has threads of its own: the routes, how many, and one user's share.
_POOLS = {
    "stream": ("/(hls|subtitles|audio)/|/rest/(stream|download|radio)", 24, 12),
    "picture": ("/(images|comic|epub|opds/covers|opds/pages)/|/rest/getCoverArt", 12, 4),
    "upload": (_UPLOAD_ROUTE, 24, 20),
    "node": ("/nodes/", 6, 6),  # Two nodes whose views wait for each other must still answer.
    "view": ("", 24, 4),
}


class _StreamedBody:
    """`wsgi.input` for a large body: each read waits on the event loop."""

    def __init__(self, request: web.BaseRequest, work: Work) -> None:
        self._request = request
        self._work = work
        self._loop = asyncio.get_running_loop()
        self.is_invited = False

    def read(self, size: int) -> bytes:
        if self._work.caller is None:
            raise PermissionDenied
        try:
            return asyncio.run_coroutine_threadsafe(self._read(size), self._loop).result()
        except (CancelledError, asyncio.CancelledError):
            raise HttpError(503, "The server is stopping. Send it again.") from None

    async def _read(self, size: int) -> bytes:
        if not self.is_invited:
            self.is_invited = True
            await invite_body(self._request)
        return await _read(self._request.content, size)

    def readline(self, size: int) -> bytes:
        raise OSError("A large body cannot be read by lines")


class Front:
    def __init__(self) -> None:
        self._django = WSGIHandler()
        self._forwarding = Forwarding.configured()
        self.pools = {
            re.compile(routes): SharedThreads(size, share, name)
            for name, (routes, size, share) in _POOLS.items()
        }
        self.websockets = Websockets(self._pool_for("/graphql"))

    def _pool_for(self, path: str) -> SharedThreads:
        return next(pool for routes, pool in self.pools.items() if routes.match(path))

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        length = request.content_length
        environ = _environ(request)
        self._forwarding.restore(environ)
        path = environ["PATH_INFO"]
        is_websocket = request.headers.get("Upgrade", "").lower() == "websocket"
        if is_websocket and path == "/graphql":
            seen_as = WSGIRequest(environ | {"wsgi.input": io.BytesIO()})
            return await self.websockets.serve(request, seen_as)
        streamed, work = None, Work()
        if (length or 0) > BUFFERED_BODY_BYTES or path.startswith(_UPLOAD_ROUTE):
            environ["wsgi.input"] = streamed = _StreamedBody(request, work)
        else:
            await invite_body(request)
            try:
                async with asyncio.timeout(BODY_STALL_S):
                    body = await _read(request.content, BUFFERED_BODY_BYTES + 1)
            except OSError:
                return web.Response(status=408)
            if len(body) > BUFFERED_BODY_BYTES:
                return web.Response(status=411, text="A body over 1 MiB needs a Content-Length.")
            environ |= {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        status, headers, content = await self._pool_for(path).run(
            environ, work, partial(self._answer, environ), lambda: request.transport is not None
        )
        if isinstance(content, Payload):
            return await send(request, content, headers)
        response = web.Response(status=status, headers=headers, body=content)
        if streamed and not streamed.is_invited and "Expect" in request.headers:
            response.force_close()  # The client's next request would pass for the unsent body.
        return response

    def _answer(self, environ: dict[str, Any]) -> tuple[int, CIMultiDict[str], bytes | Payload]:
        headers: CIMultiDict[str] = CIMultiDict()
        response: Any = self._django(environ, lambda _, pairs: headers.extend(pairs))  # type: ignore[arg-type]
        try:
            headers.popall("Content-Length", None)
            content = response.payload if isinstance(response, PayloadResponse) else None
            return response.status_code, headers, content or b"".join(response)
        finally:
            response.close()


class _Runner(web.ServerRunner):
    def __init__(self, front: Front) -> None:
        server = http_server(front.handle, max_line_size=MAX_URL_BYTES)
        super().__init__(server, shutdown_timeout=1)
        self._front = front

    async def shutdown(self) -> None:
        await self._front.websockets.close()


async def listen(front: Front, host: str, port: int) -> web.ServerRunner:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    runner = _Runner(front)
    await runner.setup()
    await web.TCPSite(runner, host, port, backlog=1024).start()
    return runner


async def _read(content: StreamReader, size: int) -> bytes:
    """Return `size` bytes, or fewer at the end of the body."""
    parts = []
    while size > 0 and not content.at_eof():
        async with asyncio.timeout(BODY_STALL_S):
            parts.append(await content.read(size))
        size -= len(parts[-1])
    return b"".join(parts)


def _environ(request: web.BaseRequest) -> dict[str, Any]:
    path, _, query = request.raw_path.encode(errors="surrogateescape").partition(b"?")
    address = request.get_extra_info("sockname") or ("localhost", 80)
    environ: dict[str, Any] = {
        "REQUEST_METHOD": request.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(path).decode("latin-1"),
        "QUERY_STRING": query.decode("latin-1"),
        "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        "CONTENT_LENGTH": request.headers.get("Content-Length", ""),
        "REMOTE_ADDR": request.remote or "",
        "SERVER_NAME": address[0],
        "SERVER_PORT": str(address[1]),
        "wsgi.url_scheme": "http",
        "wsgi.errors": sys.stderr,
    }
    for raw_name, raw_value in request.raw_headers:
        # With an underscore, a client could pose as a header that only a proxy sets.
        if b"_" not in raw_name:
            name = "HTTP_" + raw_name.decode("latin-1").upper().replace("-", "_")
            value = raw_value.decode("latin-1")
            environ[name] = f"{environ[name]},{value}" if name in environ else value
    return environ
