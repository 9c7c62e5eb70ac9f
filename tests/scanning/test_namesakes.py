"""Artists of one name, whose albums do not all say which of them is meant."""

import itertools

import pytest

from ister.catalog.models import Item
from tests.support.catalog import scan
from tests.support.media import write_audio

US, UK = (f"00000000-0000-0000-0000-00000000000{n}" for n in (1, 2))
ALBUMS = [("US/Bleach", US), ("UK/Simon", UK), ("UK/Local", None)]


def albums_by_artist():
    found = {}
    for track in Item.objects.filter(kind="track", visible=True).order_by("parent__name"):
        assert track.person_id == track.parent.person_id == track.credits.get().person_id
        found.setdefault(track.person_id, []).append(track.parent.name)
    return sorted(found.values())


@pytest.mark.parametrize("albums", list(itertools.permutations(ALBUMS)))
def test_an_album_without_an_id_goes_to_the_nearest_namesake_in_any_order(root, albums):
    for folder, mbid in albums:
        tags = {"artist": "Nirvana", "album": folder[3:], "musicbrainz_albumartistid": mbid}
        write_audio(root / folder / "01.flac", **tags)
        scan(root, "music")
    assert albums_by_artist() == [["Bleach"], ["Local", "Simon"]]
    write_audio(root / "UK/Local/02.flac", artist="Nirvana", album="Local")
    scan(root, "music")
    assert albums_by_artist() == [["Bleach"], ["Local", "Local", "Simon"]]


def test_the_id_of_various_artists_is_given_to_no_one_else(root):
    various = "89ad4ac3-39f7-470e-963a-56509c546377"
    for name in ("Ann", "Bo"):
        tags = {"artist": name, "album": name, "musicbrainz_albumartistid": various}
        write_audio(root / name / "01.flac", **tags)
    scan(root, "music")
    assert albums_by_artist() == [["Ann"], ["Bo"]]


@pytest.mark.parametrize("album_artist", [None, "Nirvana"])
def test_namesakes_albums_of_one_title_in_one_folder_are_two(root, album_artist):
    for mbid in (US, UK):
        tags = {"artist": "Nirvana", "album": "Hits", "album_artist": album_artist}
        write_audio(root / f"All/{mbid}.flac", musicbrainz_albumartistid=mbid, **tags)
    scan(root, "music")
    assert albums_by_artist() == [["Hits"], ["Hits"]]
