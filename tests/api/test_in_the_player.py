"""What the Ister player shows, by the rules with which it picks from our replies."""

import pytest

from ister.catalog.kinds import Origin
from ister.catalog.models import Metadata
from tests.support.catalog import mark_changed

NFO, OWN, TMDB = Origin.SIDECAR, Origin.CONTENT, Origin.PROVIDER
TEXTS = {
    "offline": ([], ("Tides", None)),
    "German": ([(TMDB, "deu", "Gezeiten", "Ebbe")], ("Gezeiten", "Ebbe")),
    "the preferred language first": (
        [(TMDB, "por", "Marés", "Mar"), (TMDB, "eng", "Tides!", "Sea")],
        ("Marés", "Mar"),
    ),
    "a French text without a title": ([(OWN, "fra", None, "Mer")], ("Tides", "Mer")),
    "an NFO beats a provider": (
        [(NFO, None, "Mine", None), (TMDB, "nld", "Getij", "Zee"), (TMDB, "eng", "Tides!", "Sea")],
        ("Mine", "Zee"),
    ),
    "an NFO's title with a German text": (
        [(NFO, None, "Mine", None), (TMDB, "deu", "Gezeiten", "Ebbe")],
        ("Mine", "Ebbe"),
    ),
}


def text_shown(entries, name):
    read = [one for code in ("nld", "eng", None) for one in entries if one["language"] == code]
    return next((one[name] for one in read if one[name]), None)


@pytest.mark.parametrize(("rows", "expected"), TEXTS.values(), ids=TEXTS)
def test_the_title_and_text(ask, shelf, rows, expected):
    show = shelf("show").item("show", "Tides")
    for origin, language, title, text in rows:
        Metadata.objects.create(
            item=show, origin=origin, language=language, title=title, description=text
        )
    fields = "{ id language title description }"
    shown = ask(f"{{ showById(id: {show.pk}) {{ metadata {fields} metadataBySource {fields} }} }}")
    entries = shown["metadata"]
    assert (text_shown(entries, "title"), text_shown(entries, "description")) == expected
    assert len({one["id"] for one in entries}) == len(entries)
    assert [tuple(one.values())[1:] for one in shown["metadataBySource"]] == [r[1:] for r in rows]


def test_an_admins_picture_then_artwork_then_a_still(ask, shelf):
    films = shelf("movie")
    film = films.item("movie", "Harbour")

    def picked():
        images = ask(f"{{ movieById(id: {film.pk}) {{ images {{ id source }} }} }}")["images"]
        return int(next((one for one in images if one["source"] == "LOCAL_FILE"), images[0])["id"])

    for fields in (
        {"origin": Origin.GUESS},
        {"origin": TMDB, "source": "TMDB"},
        {"origin": Origin.SIDECAR},
        {"origin": TMDB, "source": "TMDB", "selected": True},
    ):
        assert films.image(film, type="background", **fields).pk == picked()


def test_games_come_only_when_asked_for(ask, shelf):
    games = shelf("game")
    games.item("game", "Quest")
    mark_changed(games.library.pk)
    assert ask("{ libraries { type } }") == []
    assert ask("{ libraries(withGames: true) { type } }") == [{"type": "GAME"}]
    assert ask('{ search(term: "quest") { __typename ... on Movie { id } } }') == []
    assert ask('{ search(term: "quest") { ... on Game { name } } }') == [{"name": "Quest"}]
