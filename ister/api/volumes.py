"""The files of books and comics, as a player's reader tells them apart."""

from ister.catalog.models import File

# The player reads every archive page by page through the server, and calls that CBZ.
_READER_FORMATS = {"epub": "EPUB", "pdf": "PDF", "cbz": "CBZ", "cbr": "CBZ", "cb7": "CBZ"}


def reader_format(file: File) -> str | None:
    return _READER_FORMATS.get(file.facts.format or "")
