"""Filters on the paged queries."""

from datetime import UTC, datetime
from itertools import combinations

import pytest

from ister.catalog.models import Item
from ister.catalog.queries.filters import parse_filter
from ister.errors import IsterError
from metadata.editing import edit_fields
from tests.playback.conftest import literal, new_show, playable
from tests.support.catalog import mark_changed

ALL = {"Étoile", "1984", "100%"}
TRACKS = {
    "TITLE CONTAINS éTOI": {"Étoile"},
    "TITLE EQUALS etoile": {"Étoile"},
    "TITLE CONTAINS 98": {"1984"},
    "TITLE CONTAINS 00": {"100%"},
    "TITLE CONTAINS 04": set(),
    "TITLE CONTAINS %": {"100%"},
    "TITLE NOT_EQUALS 1984": {"Étoile", "100%"},
    "TITLE IS_NOT_SET": set(),
    "ARTIST_NAME EQUALS кино": {"Étoile", "1984"},
    "ARTIST_NAME NOT_CONTAINS КИН": {"100%"},
    "ARTIST_NAME IS_NOT_SET": {"100%"},
    "ALBUM_NAME CONTAINS strasse": {"Étoile"},
    "ALBUM_NAME NOT_CONTAINS strasse": {"1984", "100%"},
    "GENRE EQUALS électro": {"Étoile"},
    "GENRE EQUALS pop/électro": {"Étoile"},
    "GENRE NOT_EQUALS pop, rock": ALL,
    "GENRE EQUALS rock": {"1984"},
    "GENRE CONTAINS rock": {"Étoile", "1984"},
    "GENRE NOT_EQUALS rock": {"Étoile", "100%"},
    "GENRE NOT_EQUALS polka": ALL,
    "GENRE IS_NOT_SET": {"100%"},
    "RELEASE_YEAR LESS_THAN 2000": {"1984"},
    "RELEASE_YEAR IS_NOT_SET": {"100%"},
    "RELEASE_YEAR GREATER_THAN 99999999999": set(),
    "RATING GREATER_THAN 7": {"Étoile"},
    "RATING LESS_THAN 99999": {"Étoile"},
    "RATING IS_NOT_SET": {"1984", "100%"},
    "PLAY_COUNT EQUALS 0": {"100%"},
    "PLAY_COUNT LESS_THAN 2": {"1984", "100%"},
    "PLAY_COUNT GREATER_THAN 1": {"Étoile"},
    "PLAY_COUNT NOT_EQUALS 1": {"Étoile", "100%"},
    "LAST_PLAYED_AT IN_LAST_DAYS 1": {"Étoile", "1984"},
    "LAST_PLAYED_AT BEFORE 2020-01-01": set(),
    "LAST_PLAYED_AT IS_NOT_SET": {"100%"},
    "DURATION GREATER_THAN 120000": {"Étoile"},
    "WATCHED EQUALS False": {"100%"},
    "DATE_ADDED BEFORE 2020-05-06": {"1984"},
    "DATE_ADDED AFTER 2020-05-05": {"Étoile", "100%"},
    "DATE_ADDED AFTER 2020-05-05T08:00:00Z": ALL,
}


def condition(text):
    return dict(zip(("field", "operator", "value"), text.split(" ", 2), strict=False))


def found(player, query, *conditions, **more):
    given = {"match": "ALL", "conditions": [condition(text) for text in conditions]} | more
    page = player(f"{{ {query}(filter: {literal(given)}) {{ totalElements content {{ name }} }} }}")
    assert page["totalElements"] == len(page["content"])
    return {item["name"] for item in page["content"]}


@pytest.fixture
def music(shelf, ann, bob):
    music = shelf("music")
    artist, album = music.item("person", "Кино"), music.item("album", "Straße")
    first = playable(
        music, "track", "Étoile", 3, person=artist, parent=album, year=2001, stated_year=2001
    )
    added = datetime(2020, 5, 5, 12, tzinfo=UTC)
    second = playable(music, "track", "1984", 2, year=1984, stated_year=1984, added_at=added)
    third = music.item("track", "100%")
    second.credits.create(person=artist, type="featured")
    first.metadata.create(origin=2, genre="Punk Rock")
    mark_changed(first.library_id, [first.pk])
    album.metadata.create(origin=2, genre="Pop, ÉLECTRO")
    mark_changed(album.library_id, [album.pk])
    second.metadata.create(origin=2, genre="Rock")
    mark_changed(second.library_id, [second.pk])
    ann.played(first, 2)
    ann.played(second)
    ann.rate(first, 8)
    bob.played(third)
    bob.rate(third, 9)
    return music


def test_each_condition(ann, music):
    assert {text: found(ann, "tracks", text) for text in TRACKS} == TRACKS


def test_groups_and_limit(ann, music):
    rated = {"match": "ALL", "conditions": [condition("RATING IS_SET")]}
    assert found(ann, "tracks", "TITLE EQUALS 1984", match="ANY", groups=[rated]) == ALL - {"100%"}
    assert found(ann, "tracks", "TITLE EQUALS 1984", groups=[rated]) == set()
    assert found(ann, "tracks", match="ANY", limit=2) == {"100%", "1984"}


@pytest.mark.parametrize(("match", "join"), [("ANY", set.union), ("ALL", set.intersection)])
def test_several_genres_give_what_each_does_alone(ann, music, match, join):
    genres = [text for text in TRACKS if text.startswith("GENRE")]
    for pair in combinations(genres, 2):
        assert found(ann, "tracks", *pair, match=match) == join(*map(TRACKS.get, pair)), pair


def test_other_kinds(ann, music, shelf):
    show, episodes = new_show(shelf("show"), "S", 2)
    show.metadata.create(origin=3, genre="Drama")
    mark_changed(show.library_id, [show.pk])
    ann.played(episodes[0])
    assert found(ann, "episodes", "GENRE EQUALS drama", "WATCHED EQUALS false") == {"S 1x2"}
    assert found(ann, "shows", "GENRE IS_SET") == {"S"}
    assert found(ann, "albums", "GENRE CONTAINS punk") == {"Straße"}
    assert found(ann, "persons", "GENRE CONTAINS punk", "BIRTH_YEAR IS_NOT_SET") == {"Кино"}
    assert found(ann, "movies", "TITLE IS_SET") == set()


def test_only_the_genre_that_is_shown_matches(ann, shelf):
    film = shelf("movie").item("movie", "Heat")
    film.metadata.create(origin=3, genre="Horror")
    mark_changed(film.library_id, [film.pk])
    assert found(ann, "movies", "GENRE EQUALS Horror") == {"Heat"}
    edit_fields(film, {"genre": "Crime"})
    assert found(ann, "movies", "GENRE EQUALS Horror") == set()
    assert found(ann, "movies", "GENRE EQUALS Crime", "GENRE NOT_CONTAINS Horror") == {"Heat"}
    edit_fields(film, {"genre": None})
    assert found(ann, "movies", "GENRE EQUALS Horror") == {"Heat"}


def test_an_artist_has_no_genre_from_a_closed_library(ann, music, shelf):
    closed = shelf("music", "/closed", visible_to_all=False)
    track = closed.item("track", "Secret", person=music.library.items.get(kind="person"))
    track.metadata.create(origin=2, genre="Polka")
    mark_changed(track.library_id, [track.pk])
    assert found(ann, "persons", "GENRE EQUALS polka") == set()


def test_a_remembered_list_follows_the_user_and_the_library(ann, music):
    assert found(ann, "tracks", "RATING IS_SET") == {"Étoile"}
    ann.rate(Item.objects.get(name="1984"), 3)
    assert found(ann, "tracks", "RATING IS_SET") == {"Étoile", "1984"}
    assert found(ann, "tracks", "TITLE CONTAINS 19") == {"1984"}
    music.item("track", "1999")
    mark_changed(music.library.pk)
    assert found(ann, "tracks", "TITLE CONTAINS 19") == {"1984", "1999"}


def nested(depth):
    return {"match": "all", "groups": [nested(depth - 1)] if depth else []}


def lowered(text):
    return {"conditions": [condition(text.lower())]}


REFUSED = {
    "another kind's field": (lowered("ALBUM_NAME EQUALS x"), "filters TRACK, not MOVIE"),
    "another type's operator": (lowered("RATING CONTAINS 1"), "not CONTAINS"),
    "no value": (lowered("TITLE EQUALS"), "must be text"),
    "no number": (lowered("RATING EQUALS inf"), "a whole number"),
    "an ambiguous date": (lowered("DATE_ADDED AFTER 01/02/2020"), "a date such as"),
    "past the calendar": (lowered("DATE_ADDED AFTER 9999-12-31"), "a date such as"),
    "no boolean": (lowered("WATCHED EQUALS maybe"), "true or false"),
    "an inner limit": ({"groups": [{"match": "all", "limit": 1}]}, "outermost"),
    "too deep": (nested(9), "nest at most"),
    "too wide": ({"groups": [nested(0)] * 100}, "at most 100"),
}


@pytest.mark.parametrize(("given", "message"), REFUSED.values(), ids=REFUSED)
def test_refused(given, message):
    with pytest.raises(IsterError, match=message):
        parse_filter({"match": "all"} | given, "movie")
