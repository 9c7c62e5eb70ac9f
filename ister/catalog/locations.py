"""What a user typed as a location, in the form that a directory keeps."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import SplitResult, quote, unquote, urlsplit

from ister.errors import IsterError
from ister.media.formats import Medium, format_of
from ister.net import urls
from ister.storage.base import StorageKind, StorageSpec
from ister.storage.names import from_disk, legible

_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*)://")
_BUCKET = re.compile(r"[a-zA-Z0-9._-]{1,255}")
_KINDS = {
    "s3": StorageKind.S3,
    "ftp": StorageKind.FTP,
    "ftps": StorageKind.FTP,
    "http": StorageKind.WEB,
    "https": StorageKind.WEB,
}


@dataclass(frozen=True, slots=True)
class Location:
    kind: StorageKind
    text: str
    single_file: bool = False
    connection: str | None = field(default=None, compare=False)

    @property
    def spec(self) -> StorageSpec:
        return StorageSpec(self.kind, self.text, self.single_file, connection=self.connection)

    @property
    def name(self) -> str:
        """A name for its library. Never holds credentials."""
        if self.kind is StorageKind.LOCAL:
            path, fallback = Path(legible(self.text)), "Root"
        elif self.kind is StorageKind.S3:  # A key is no URL: "%", "?" and "#" mean themselves.
            path, fallback = Path(self.text.removeprefix("s3://")), "S3"
        else:
            parts = _parts(self.text)
            path, fallback = Path(unquote(parts.path)), parts.hostname or self.kind
        return (path.stem if self.single_file else path.name) or fallback

    def child(self, name: str) -> "Location":
        segment = quote(name) if self.kind is StorageKind.FTP else name
        return Location(self.kind, f"{self.text.rstrip('/')}/{segment}")

    def contains(self, other: "Location") -> bool:
        return self.kind is other.kind and other.text.startswith(self.text.rstrip("/") + "/")


def parse_location(typed: str, *, must_exist: bool = True) -> Location:
    if not typed.strip() or "\0" in typed:
        raise IsterError("A location must be a folder, a file or a URL.")
    if scheme := _SCHEME.match(typed):
        return _remote(scheme[1].lower(), typed[scheme.end() :])
    # Not resolved: a link such as /media/current should keep meaning whatever it points to.
    path = Path(os.path.abspath(os.path.expanduser(typed)))  # noqa: PTH100, PTH111
    try:
        if must_exist:
            path.stat()
        return Location(StorageKind.LOCAL, from_disk(str(path)), path.is_file())
    except FileNotFoundError:
        raise IsterError(f"{path} does not exist. Check the path, or mount its disk.") from None
    except OSError as error:
        raise IsterError(f"Cannot reach {path}: {error.strerror}.") from error


def _parts(url: str) -> SplitResult:
    """Drop the login first: a pasted password may hold a "/" or "#"."""
    return urlsplit(str(urls.split(url)._replace(login=None)))


def _remote(scheme: str, rest: str) -> Location:
    if scheme not in _KINDS:
        raise IsterError(
            f"{scheme}:// is not supported. Mount the share and give its folder, or use s3, "
            "ftp, ftps, http or https."
        )
    kind, url = _KINDS[scheme], f"{scheme}://{rest}"
    if kind is StorageKind.S3:
        bucket, _, key = rest.partition("/")
        if not _BUCKET.fullmatch(bucket):
            raise IsterError(
                "An S3 location is s3://bucket/prefix. Its server and keys belong in "
                "AWS_ENDPOINT_URL and the like, or in ister.toml."
            )
        return Location(kind, url.rstrip("/"), format_of(key).medium is not Medium.OTHER)
    try:
        parts = _parts(url)
        valid = bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise IsterError(f"The {scheme} URL has no valid host. Check its spelling.")
    if kind is StorageKind.WEB:
        return Location(kind, url, single_file=True)
    is_file = kind is StorageKind.FTP and format_of(parts.path).medium is not Medium.OTHER
    return Location(kind, url.rstrip("/"), is_file)
