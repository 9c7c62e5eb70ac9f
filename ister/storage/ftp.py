"""A folder, or a single file, on an FTP or FTPS server."""

import time
from contextlib import suppress
from urllib.parse import quote, unquote

from ister.net import client, urls
from ister.net.errors import StatusError
from ister.storage.base import Entry, EntryKind, StorageSpec
from ister.storage.by_url import UrlStorage
from ister.storage.ftp_listing import Listed, parse_listing
from ister.storage.names import from_disk, join, to_disk

MAX_DEPTH = 8
LISTING_COMMANDS: tuple[str, ...] = ("MLSD", "LIST", "NLST")  # The most telling first.
MAX_LISTING_BYTES = 64 * 1024 * 1024


class FtpStorage(UrlStorage):
    def __init__(self, spec: StorageSpec) -> None:
        super().__init__(spec)
        url = urls.split(to_disk(spec.location))
        # FTP has no queries: "?" and "#" belong to a folder's name.
        path = unquote(url.path + url.query + url.fragment, errors="surrogateescape").rstrip("/")
        root, _, name = path.rpartition("/") if spec.single_file else (path, "", "")
        self._root = str(url._replace(path=_quoted(root), query="", fragment=""))
        self._only_name = from_disk(name)
        self._listing_commands = LISTING_COMMANDS

    def url_of(self, path: str) -> str:
        if ".." in path.split("/"):
            raise PermissionError("The path leaves its directory")
        return f"{self._root}/{_quoted(to_disk(path))}"

    def list(self, folder: str) -> list[Entry]:
        if self.spec.single_file:
            return [self.stat(self._only_name)]
        children = parse_listing(self._listing(self.url_of(join(folder, ""))), time.time())
        return [self._entry(folder, child) for child in children]

    def _listing(self, url: str) -> bytes:
        """Return the answer to the first command that the server takes, and keep to that one."""
        commands = self._listing_commands
        while True:
            try:
                listing = client.fetch(url, method=commands[0], max_bytes=MAX_LISTING_BYTES).body
            except StatusError as error:
                if error.status != 403 or not (commands := commands[1:]):
                    raise
            else:
                self._listing_commands = commands
                return listing

    def _entry(self, folder: str, child: Listed) -> Entry:
        name = from_disk(child.name)
        size, mtime_ns = child.size, child.modified_s * 10**9
        if child.is_folder is None:
            with suppress(StatusError):  # As for a folder.
                found = self.stat(join(folder, name))
                size, mtime_ns = found.size, mtime_ns or found.mtime_ns
        if child.is_folder is False or (child.is_folder is None and size):
            return Entry(name, EntryKind.FILE, size, mtime_ns)
        if join(folder, name).count("/") >= MAX_DEPTH:
            problem = f"An FTP folder more than {MAX_DEPTH} deep. Add it as a location of its own."
            return Entry(name, EntryKind.REFUSED, problem=problem)
        return Entry(name, EntryKind.FOLDER)


def _quoted(path: str) -> str:
    return quote(path, errors="surrogateescape")
