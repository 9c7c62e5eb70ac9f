"""A client's `Expect` header, which aiohttp's low-level server leaves to its handler."""

from aiohttp import HttpVersion11, web


async def invite_body(request: web.BaseRequest) -> None:
    """Call it once the request is not going to be refused unread."""
    is_waiting = request.headers.get("Expect", "").lower() == "100-continue"
    if is_waiting and request.version >= HttpVersion11:
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        request.writer.output_size = 0
