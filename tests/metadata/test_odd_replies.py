"""An odd reply is the provider's failure, and a fault of our own is not."""

import copy

import pytest

from metadata import lookup
from metadata.findings import EpisodeSlot, Subject
from metadata.models import MatchState
from metadata.providers import MusicBrainz, OpenLibrary, Tmdb, Wikidata
from metadata.web import Web


def claim(**value):
    qualifiers = {"P1545": [{"datavalue": {"value": "4"}}]}
    return [{"mainsnak": {"datavalue": {"value": value}}, "qualifiers": qualifiers}]


# Each reply holds the members of a search and of a record, so that it answers every request.
FILM = {"id": 1, "title": "X", "release_date": "1995-01-01", "poster_path": "/p.jpg"}
TMDB = FILM | {
    "results": [FILM],
    "genres": [{"name": "Crime"}],
    "credits": {"cast": [{"id": 2, "name": "A", "order": 0, "character": "B"}]},
    "episodes": [{"episode_number": 1, "name": "One", "air_date": "1995-01-01"}],
}
GROUP = {"id": "g", "title": "X", "name": "X", "artist-credit": [{"name": "X", "artist": {}}]}
MUSICBRAINZ = GROUP | {"release-groups": [GROUP], "artists": [GROUP], "tags": [{"count": 1}]}
WORK = {"key": "/works/OL1W", "title": "X", "name": "X", "author_name": ["X"], "author_key": ["A"]}
OPEN_LIBRARY = WORK | {"docs": [WORK], "covers": [1], "type": {"key": "/type/work"}}
CLAIMS = {
    "P31": claim(id="Q5"),
    "P50": claim(id="Q1"),
    "P179": claim(id="Q1"),
    "P569": claim(time="+1948-04-28T00:00:00Z", precision=11),
}
WIKIDATA = {
    "search": [{"id": "Q1", "label": "X"}],
    "entities": {"Q1": {"id": "Q1", "labels": {"en": {"value": "X"}}, "claims": CLAIMS}},
}
SEASON = {"leads": {"tmdb": "1"}, "number": 1, "episodes": (EpisodeSlot(1, 1, None),)}
CASES = {
    "film": (Tmdb, TMDB, "movie", {}),
    "season": (Tmdb, TMDB, "season", SEASON),
    "album": (MusicBrainz, MUSICBRAINZ, "album", {"creator": "X"}),
    "album by id": (MusicBrainz, MUSICBRAINZ, "album", {"ids": {"musicbrainz_release_group": "g"}}),
    "artist": (MusicBrainz, MUSICBRAINZ, "person", {}),
    "book": (OpenLibrary, OPEN_LIBRARY, "book", {"creator": "X"}),
    "author": (OpenLibrary, OPEN_LIBRARY, "person", {}),
    "person": (Wikidata, WIKIDATA, "person", {}),
    "book in a series": (Wikidata, WIKIDATA, "book", {"creator": "X", "author_series": ("X",)}),
}


def variants(value):
    """Yield copies in which one member, at any depth, is absent or of another type."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            changed = copy.copy(value)
            del changed[key]
            yield changed
            for odd in (
                None,
                "",
                "?",
                -1,
                1.5,
                True,
                [],
                [[]],
                {},
                {"a": 1},
                *variants(value[key]),
            ):
                changed = copy.copy(value)
                changed[key] = odd
                yield changed


@pytest.mark.parametrize(("kind", "reply", "item_kind", "more"), CASES.values(), ids=CASES)
def test_a_reply_of_any_shape_gives_an_answer(kind, reply, item_kind, more, monkeypatch):
    subject = Subject(1, 1, kind.library_types[0], item_kind, ("X",), **more)

    def ask(given):
        monkeypatch.setattr(Web, "json", lambda *_, **__: given)
        return lookup.ask(kind(Web()), subject, None)

    assert ask(reply).state is MatchState.MATCHED
    for answer in map(ask, variants(reply)):
        if answer.state is MatchState.FAILED:
            assert answer.reason.startswith(f"{kind.service.name} failed: its reply is not as")


def test_a_season_has_no_pictures_to_choose_from():
    assert Tmdb(Web()).pictures(Subject(1, 1, "show", "season", ("X",)), "1") == []


def test_our_own_fault_is_not_blamed_on_the_provider(providers, enrich, monkeypatch):
    providers.film(1, "Heat", 1995)
    monkeypatch.setattr(Tmdb, "choose", None)
    [error] = enrich("movie", "Heat.mkv")
    assert "TypeError" in error and "TMDB" not in error
