"""What the outbound client raises. Messages name the redacted URL and are safe to show."""

from collections.abc import Mapping


class RemoteError(OSError):
    """A request failed: no route, a bad certificate, a broken transfer, a timeout."""


class RefusedError(RemoteError):
    """Our own rules forbid the request: its scheme, or a private address named by a public host."""


class TooLargeError(RemoteError):
    """The body is longer than the caller's limit."""


class BrokenReplyError(RemoteError):
    """The server took the request and hung up, or spoke another protocol."""


class ChangedError(RemoteError):
    """The resource no longer has the size that it had a moment ago."""


class StatusError(RemoteError):
    """The server said no. FTP refusals carry the HTTP status that means the same."""

    def __init__(
        self,
        message: str,
        status: int = 0,
        headers: Mapping[str, str] | None = None,
        body: bytes = b"",
    ) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers or {}
        self.body = body
