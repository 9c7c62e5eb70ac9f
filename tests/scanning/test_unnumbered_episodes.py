"""Episodes that only their NFO numbers."""

import pytest

from ister.catalog.models import Item
from tests.support.catalog import files, scan
from tests.support.media import write_bytes, write_video

NFO = "<episodedetails><title>Ebb</title><season>2</season><episode>{}</episode></episodedetails>"


def episodes():
    found = Item.objects.filter(kind="episode", visible=True)
    return list(found.values_list("parent__parent__name", "season", "number", "title"))


@pytest.mark.parametrize(
    ("folder", "otherwise"),
    [("Tide", "ignored"), ("Tide/Season 2", "ignored"), ("Tide/Specials", "extra")],
)
def test_the_numbers_follow_the_nfo(root, folder, otherwise):
    path = f"{folder}/The Pier.mkv"
    write_video(root / path)
    scan(root, "show")
    nfo = write_bytes(root / folder / "The Pier.nfo", NFO.format(7).encode())
    scan(root, "show")
    assert episodes() == [("Tide", 2, 7, "Ebb")]
    row = files()[path]
    assert (row["type"], row["season"], row["episodes"]) == ("episode", 2, [7])
    write_bytes(nfo, NFO.format(12).encode())
    scan(root, "show")
    assert episodes() == [("Tide", 2, 12, "Ebb")]
    assert files()[path]["item_id"] == row["item_id"]
    for spoil in (lambda: write_bytes(nfo, NFO.format("").encode()), nfo.unlink):
        spoil()
        scan(root, "show")
        assert (episodes(), files()[path]["type"]) == ([], otherwise)
