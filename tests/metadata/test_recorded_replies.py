"""Replies that the real services once gave."""

import json

import pytest

from ister.catalog.kinds import ImageType
from ister.catalog.models import Item
from metadata import artwork, editing
from tests.api.conftest import Caller
from tests.metadata.conftest import fields
from tests.support.media import write_audio, write_bytes, write_epub


@pytest.fixture
def replay(providers, samples):
    def serve(path, name):
        reply = json.loads((samples / "provider-replies" / f"{name}.json").read_text())
        providers.routes[path] = reply
        return reply

    return serve


def test_tmdb(replay, providers, enrich, user):
    replay("/3/search/movie", "tmdb-search-movie")
    replay("/3/movie/550", "tmdb-movie")
    replay("/3/search/tv", "tmdb-search-tv")
    replay("/3/tv/1399", "tmdb-tv")
    providers.routes["/3/tv/1399/season/1"] = {"episodes": [replay("/", "tmdb-episode")]}
    enrich("movie", "Fight Club.mkv")
    enrich("show", "Thrones {tmdb-1399}/S01E01.mkv", "Breaking Good/S01E01.mkv")
    assert Caller(user)("{ movies { content { tmdbId voteAverage status originCountry } } }") == {
        "content": [
            {"tmdbId": 550, "voteAverage": 8.433, "status": "Released", "originCountry": "US"}
        ]
    }
    assert Caller(user)("{ shows { content { networks } } }")["content"][1] == {"networks": "HBO"}
    episode = Item.objects.get(title="Winter Is Coming")
    assert episode.credits.get(position=0).person.name == "Joseph Mawle"
    assert 'The nearest is "Breaking Bad" (2008)' in editing.unmatched().get().reason


def test_musicbrainz(replay, providers, enrich, tmp_path):
    replay("/ws/2/release-group", "musicbrainz-release-group-search")
    release_id = "12195c41-6136-4dfd-acf1-9923dadc73e2"
    group_id = replay(f"/ws/2/release/{release_id}", "musicbrainz-release")["release-group"]["id"]
    replay(f"/img/caa/release-group/{group_id}", "coverartarchive-release")
    replay("/ws/2/artist", "musicbrainz-artist-search")
    write_audio(tmp_path / "music/Bob Dylan/The Minnesota Tapes/01 Song.mp3")
    write_audio(tmp_path / "music/Sand/Opera/01 Song.mp3")
    link = f"https://musicbrainz.org/release/{release_id}"
    write_bytes(tmp_path / "music/Sand/Opera/album.nfo", link.encode())
    assert enrich("music") == []
    assert fields(name="The Minnesota Tapes")["released"] == "1980"
    assert fields(name="Opera")["released"] == "2012-06-11"
    [offer] = artwork.remote_images(Item.objects.get(name="Opera"), ImageType.COVER)
    assert offer.url.endswith("-500.jpg")
    assert editing.match_candidates(Item.objects.get(name="Bob Dylan"))[0].titles == ("Bob Dylan",)


def test_open_library(replay, providers, enrich, tmp_path):
    title, author = "Science of Discworld IV", "Terry Pratchett"
    doc = {"key": "/works/OL17420962W", "title": title, "author_name": [author]}
    providers.routes["/ol/search.json"] = {"docs": [doc | {"author_key": ["OL25712A"]}]}
    replay("/ol/works/OL17420962W.json", "openlibrary-work")
    replay("/ol/authors/OL25712A.json", "openlibrary-author")
    write_epub(tmp_path / f"book/{author}/{title}.epub", title=title)
    assert enrich("book") == []
    assert fields(kind="book")["genre"].startswith("Cosmology")
    assert fields(kind="person")["released"] == "1948-04-28"
    assert providers.count("/wd/wiki/Special:EntityData/Q46248.json") == 1
