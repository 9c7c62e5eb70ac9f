"""Asking another server, and saying what went wrong. No message repeats what was sent to it."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, TypeVar

import msgspec

from ister.errors import IsterError
from ister.instants import in_utc
from ister.net import client, urls
from ister.net.errors import RemoteError, StatusError

TIMEOUT_S = 120  # A page of a large library, on a small machine.
MAX_REPLY_BYTES = 256 * 1024 * 1024
MAX_LISTED = 2_000_000
MAX_PLAYS_OF_ONE = 100_000
PlayCount = Annotated[int, msgspec.Meta(le=MAX_PLAYS_OF_ONE)]
Shape = TypeVar("Shape")


class RefusalError(IsterError):
    """The server answered with an error status."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def checked_address(typed: str) -> str:
    """Return a server's address without the page of its own app, which people paste along."""
    typed = typed.strip()
    url = urls.split(typed if "://" in typed else f"http://{typed}")
    if not url.is_web or not typed.isprintable():
        raise IsterError("The address must look like http://192.168.1.5:8096.")
    if url.login is not None:
        raise IsterError("Leave the name and the password out of the address.")
    path = url.path.removesuffix("/index.html").rstrip("/")
    above, _, last = path.rpartition("/")
    return url.origin + (above if last in ("web", "app", "rest") else path)


class Remote:
    def __init__(self, address: str, product: str) -> None:
        self.address, self.product = address, product

    def ask(
        self,
        path: str,
        shape: type[Shape],
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
    ) -> Shape:
        """GET a path, or POST a `body` to it, and return the JSON reply in this shape."""
        reply = self.send(path, headers, body)
        try:
            return msgspec.json.decode(reply, type=shape, strict=False)
        except msgspec.ValidationError as error:
            raise self.odd(path, str(error)) from None
        except (ValueError, RecursionError):
            raise self.odd(path, "it is not complete JSON") from None

    def send(self, path: str, headers: Mapping[str, str] | None, body: bytes | None) -> bytes:
        try:
            reply = client.fetch(
                self.address + path,
                method="GET" if body is None else "POST",
                headers={"Accept": "application/json", **(headers or {})},
                body=body,
                max_bytes=MAX_REPLY_BYTES,
                timeout_s=TIMEOUT_S,
            )
        except StatusError as error:
            asked = self.address + path.partition("?")[0]
            problem = f"{asked} answered with the status {error.status}."
            remedy = f"Check that a {self.product} server runs at this address."
            raise RefusalError(f"{problem} {remedy}", error.status) from None
        except RemoteError as error:
            cause = str(error).partition(": ")[2] or str(error)
            remedy = "Check the address, and that the server runs."
            raise IsterError(f"{self.address} could not be read: {cause}. {remedy}") from None
        # The first question carries no secret, so that none goes to a host that nobody named.
        if (origin := urls.split(reply.url).origin) != urls.split(self.address).origin:
            raise IsterError(f"{self.address} redirects to {origin}. If that is right, name it.")
        return reply.body

    def odd(self, path: str, problem: str) -> IsterError:
        return IsterError(
            f"The reply to {self.address}{path.partition('?')[0]} makes no sense: {problem}. "
            f"Check that a {self.product} server runs at this address, and try again."
        )

    def check_growth(self, path: str, before: int, after: int) -> None:
        """Refuse a list that would never end."""
        if after == before:
            raise self.odd(path, "the list repeats itself")
        if after > MAX_LISTED:
            raise self.odd(path, f"it lists more than {MAX_LISTED:,} items")


def date_of(text: str | None) -> datetime | None:
    """Return None for what is no date, and for the year 1 or 1970 that stands for "never"."""
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    if not 1970 < moment.year < 9999:
        return None
    return in_utc(moment)
