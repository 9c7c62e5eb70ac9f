"""One HTTP or HTTPS URL, as a folder with one file."""

from ister.media.formats import Medium, format_of
from ister.net import urls
from ister.storage.base import Entry, EntryKind
from ister.storage.by_url import UrlStorage


class WebStorage(UrlStorage):
    def url_of(self, path: str) -> str:
        return self.spec.location

    def list(self, folder: str) -> list[Entry]:
        """List the one file. It gets a playlist's name unless it is media of known length.

        The playlist stage then sees from the content whether it is a list, HLS or a live stream.
        """
        location = self.spec.location
        name = urls.name_of(location) or urls.split(location).host or ""
        name = name.replace("/", "_").replace("\0", "").lstrip(".") or "stream"
        medium = format_of(name).medium
        if medium is Medium.PLAYLIST:
            return [Entry(name, EntryKind.FILE)]
        if medium is not Medium.OTHER and (entry := self.stat(name)).size:
            return [entry]
        return [Entry(f"{name}.m3u", EntryKind.FILE)]
