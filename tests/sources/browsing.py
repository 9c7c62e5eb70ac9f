"""Looking at what a scan made of playlists."""

from ister.catalog.models import Folder, Line
from tests.support.catalog import run


def scan(*locations):
    return run("scan", *locations, "--quick")


def outline(folder=None):
    """Return the titles in a folder, with each playlist in it as {name: its own outline}."""
    folder = folder or Folder.objects.order_by("pk").filter(parent=None).first()
    lists = folder.children.filter(is_playlist=True, missing=False).order_by("sort_name")
    titles = folder.lines.order_by("position").values_list("title", flat=True)
    return [{child.name: outline(child)} for child in lists] + list(titles)


def line_ids():
    return dict(Line.objects.values_list("title", "pk"))


def content(payload, start=0, stop=None):
    if payload.file is not None:
        with payload.file:
            return payload.file.read()[start:stop]
    return b"".join(payload.chunks(start, stop or payload.size))
