"""The pages, GraphQL and DLNA describe an item alike."""

import re

import pytest

from ister.catalog.kinds import Origin
from ister.catalog.models import File, Metadata
from metadata.editing import edit_fields
from tests.api.conftest import Caller
from tests.console.conftest import Visitor, item
from tests.dlna.conftest import share
from tests.dlna.soap import Direct, titles, value
from tests.support.media import write_audio, write_bytes, write_picture, write_video


@pytest.fixture
def pages(admin):
    return Visitor(admin)


@pytest.fixture
def api(admin):
    return Caller(admin)


def page_picture(pages):
    return re.search(r"/images/(\d+)", pages.page.xpath("//header[@class='hero']//img/@src")[0])[1]


def tv_picture(entry):
    return re.search(r"/art/p(\d+)", value(entry, "albumArtURI"))[1]


def queue_picture(api, playing):
    """Return the picture of a playlist that holds only this item."""
    made = api(
        "mutation($library: ID!) { createPlaylist(input: "
        '{name: "One", type: MANUAL, libraryId: $library}) { id } }',
        library=playing.library_id,
    )
    playlist = api(
        "mutation($list: ID!, $item: ID!) "
        "{ addPlaylistItem(playlistId: $list, mediaId: $item) { coverImages { id } } }",
        list=made["id"],
        item=playing.pk,
    )
    return playlist["coverImages"][0]["id"]


def test_title_genres_and_description(tmp_path, pages, api):
    write_video(tmp_path / "Salt (1994)/Salt (1994).mkv")
    write_bytes(tmp_path / "Salt (1994)/movie.nfo", b"<movie><plot>Lost.</plot></movie>")
    share(tmp_path, "movie")
    film = item(kind="movie")
    found = {"title": "Sel", "genres": ["Horror"], "description": "Found."}
    Metadata.objects.create(item=film, origin=Origin.PROVIDER, source="TMDB", **found)
    edit_fields(film, {"title": "Pepper", "genre": "Crime, Drama"})
    File.objects.filter(role="nfo").update(state="missing")

    text = pages.open(f"/items/{film.pk}").partition("Where this information")[0]
    assert re.search("Pepper 1994 · 1 s · Crime, Drama .* Found.", text)
    pages.open(f"/items/{film.pk}/edit")
    assert pages.value("description").strip() == "Found."
    movie = api(f"{{ movieById(id: {film.pk}) {{ title metadata {{ genre description }} }} }}")
    assert movie["title"] == "Pepper"
    assert {row["genre"] for row in movie["metadata"]} == {"Crime, Drama"}
    assert [row["description"] for row in movie["metadata"]] == [None, "Found."]
    tv = Direct()
    assert tv.outline("Shelf", "Genres") == [("Crime", ["Pepper"]), ("Drama", ["Pepper"])]
    assert value(tv.open("Shelf", "Films")[0], "description") == "Found."


@pytest.mark.parametrize("names", [["poster"], ["poster", "fanart"]], ids=" and ".join)
def test_an_episode_without_a_picture_takes_its_shows(tmp_path, pages, api, names):
    write_video(tmp_path / "Harbour/Season 1/Harbour S01E01.mkv")
    for name in names:
        write_picture(tmp_path / f"Harbour/{name}.jpg")
    share(tmp_path, "show")
    episode = item(kind="episode")
    best = item(kind="show").images.get(file__path=f"Harbour/{names[-1]}.jpg")

    pages.open(f"/items/{episode.pk}")
    [entry] = Direct().open("Shelf", "Shows", "Harbour", "Season 1")
    assert page_picture(pages) == queue_picture(api, episode) == tv_picture(entry) == str(best.pk)


def test_a_track_in_two_formats_has_one_place_file_and_length(tmp_path, pages, api):
    tags = {"artist": "Ann", "album": "Blue"}
    write_audio(tmp_path / "Blue/z.mp3", title="Last", number=2, seconds=1, **tags)
    write_audio(tmp_path / "Blue/y.mp3", title="First", number=1, seconds=1, **tags)
    share(tmp_path, "music")
    write_audio(tmp_path / "Blue/z.flac", title="Last", number=2, seconds=2, **tags)
    share(tmp_path, "music")
    album, last = item(kind="album"), item(title="Last")

    pages.open(f"/items/{album.pk}")
    listed = pages.page.xpath("//main//ol/li//text()[not(ancestor::details)]")
    assert " ".join(listed).split() == ["1", "First", "0:01", "2", "Last", "0:02"]
    fields = "title mediaFileParts { durationInMilliseconds }"
    tracks = api(f"{{ albumById(id: {album.pk}) {{ tracks {{ {fields} }} }} }}")["tracks"]
    entries = Direct().open("Shelf", "Albums", "Blue")
    assert [track["title"] for track in tracks] == titles(entries) == ["First", "Last"]
    assert tracks[1]["mediaFileParts"][0]["durationInMilliseconds"] == 2000
    assert entries[1].find("{*}res").get("duration") == "0:00:02.000"
    assert entries[1].get("id") == f"i{last.pk}"


def test_a_film_in_parts_lasts_as_long_as_they_do(tmp_path, pages, api):
    for part, seconds in (2, 2), (1, 1):
        write_video(tmp_path / f"Salt (1994)/Salt (1994) cd{part}.mkv", seconds=seconds)
        share(tmp_path, "movie")
    write_video(tmp_path / "Salt (1994)/Salt (1994)-trailer.mkv", seconds=4)
    share(tmp_path, "movie")
    film = item(kind="movie")

    assert "1994 · 3 s" in pages.open(f"/items/{film.pk}")
    movie = api(f"{{ movieById(id: {film.pk}) {{ mediaFileParts {{ durationInMilliseconds }} }} }}")
    assert [part["durationInMilliseconds"] for part in movie["mediaFileParts"]] == [1000, 2000]
    assert titles(Direct().open("Shelf", "Films")) == ["Salt (part 1)", "Salt (part 2)"]
