"""Films and shows, from a scan to the API."""

from datetime import timedelta

import pytest
from django.utils import timezone

from ister.catalog.models import Image, Item, Metadata
from ister.errors import IsterError
from metadata import editing
from metadata.models import Match
from tests.api.conftest import Caller
from tests.metadata.conftest import fields
from tests.support.catalog import run, run_jobs
from tests.support.media import write_bytes, write_picture

CAST = {"cast": [{"id": 7, "name": "Ann Lee", "character": "Neil", "profile_path": "/ann.jpg"}]}


def description(**lookup):
    return fields(**lookup).get("description")


def test_a_film_gets_text_facts_cast_and_pictures(providers, enrich, user):
    ratings = [
        {"iso_3166_1": "US", "release_dates": [{"certification": ""}, {"certification": "R"}]}
    ]
    videos = [{"type": "Clip", "key": "no"}, {"type": "Trailer", "key": "abc", "site": "YouTube"}]
    extras = {"release_dates": {"results": ratings}, "videos": {"results": videos}}
    providers.film(949, "Heat", 1995, credits=CAST, runtime=170, imdb_id="tt1", **extras)
    assert enrich("movie", "Heat.mkv") == []
    run_jobs("cache_blurhash")
    [film] = Caller(user)(
        """{ movies { content { releaseYear tmdbId imdbId runtime contentRating trailerKey
        metadata { source language description } images { source type blurHash }
        cast { characterName person { name images { source } } } } } }"""
    )["content"]
    assert film["images"][0].pop("blurHash")
    assert film == {
        "releaseYear": 1995,
        "tmdbId": 949,
        "imdbId": "tt1",
        "runtime": 170,
        "contentRating": "R",
        "trailerKey": "abc",
        "metadata": [{"source": "TMDB", "language": "eng", "description": "About Heat."}],
        "images": [{"source": "TMDB", "type": "COVER"}],
        "cast": [
            {"characterName": "Neil", "person": {"name": "Ann Lee", "images": [{"source": "TMDB"}]}}
        ],
    }
    assert providers.calls()[0].headers["authorization"] == "Bearer secret-token"
    assert not any("authorization" in seen.headers for seen in providers.calls("/img"))
    providers.seen.clear()
    assert enrich("movie") == [] and "1 matched, 0 not" in run("refresh")
    assert providers.seen == []


def test_ids_come_before_searching(providers, enrich, tmp_path):
    providers.film(1, "One", 2001)
    providers.film(2, "Two", 2002)
    providers.routes["/3/find/tt0000002"] = {"movie_results": [{"id": 2, "title": "Two"}]}
    write_bytes(tmp_path / "movie/B/B.nfo", b"https://www.imdb.com/title/tt0000002/")
    enrich("movie", "A {tmdb-1}.mkv", "B/B.mkv")
    assert (description(name="A"), description(name="B")) == ("About One.", "About Two.")
    assert providers.calls("/3/search") == []


def test_a_later_page_is_read_until_the_title_shows(providers, enrich):
    providers.film(2, "It", 2017)
    pages = {"1": {"id": 1, "title": "It Follows"}, "2": {"id": 2, "title": "It"}}
    providers.routes["/3/search/movie"] = lambda seen: {
        "total_pages": 9,
        "results": [pages[seen.query["page"]]],
    }
    enrich("movie", "It.mkv")
    assert description(name="It") == "About It."


def test_a_show_costs_a_request_for_each_season_and_language(providers, enrich, user, monkeypatch):
    monkeypatch.setenv("ISTER_METADATA_LANGUAGES", "nld,en")
    providers.show(5, "Harbour", seasons=2, episodes=3)
    names = [f"Harbour/S0{s}E0{e}.mkv" for s in (1, 2) for e in (1, 2, 3)]
    enrich("show", *names, "Harbour/S02E09.mkv")
    assert len(providers.calls()) == 1 + 2 + 2 * 2
    [show] = Caller(user)(
        """{ shows { content { episodes { title runtime images { type } metadata { language }
        cast { creditType person { name } } } } } }"""
    )["content"]
    assert show["episodes"][4] == {
        "title": "Harbour 2.2 nl",
        "runtime": 42,
        "images": [{"type": "BACKGROUND"}],
        "metadata": [{"language": "nld"}, {"language": "eng"}],
        "cast": [{"creditType": "GUEST_STAR", "person": {"name": "Guest 2"}}],
    }
    assert [match.item.number for match in editing.unmatched()] == [9]


def test_episodes_follow_their_date_their_number_and_their_show(providers, enrich, tmp_path):
    providers.show(5, "Harbour", seasons=2)
    providers.show(6, "Lighthouse")

    def titles():
        return sorted(Item.objects.filter(kind="episode").values_list("title", flat=True))

    enrich("show", "Harbour/Harbour 2020-01-02.mkv", "Harbour/S01E01.mkv")
    assert titles() == ["Harbour 1.1 en", "Harbour 2.2 en"]
    editing.pick_match(Item.objects.get(kind="show"), "6")
    run_jobs("metadata_backfill")
    assert titles() == ["2020-01-02", "Lighthouse 1.1 en"]
    (tmp_path / "show/Harbour/S01E01.mkv").rename(tmp_path / "show/Harbour/S01E07.mkv")
    enrich("show")
    assert titles() == ["2020-01-02", "Episode 7"]


def test_doubt_is_listed_and_retried_ever_later(providers, enrich):
    providers.film(1, "Dune", 1984)
    providers.film(2, "Dune", 2021)
    enrich("movie", "Dune.mkv")
    assert 'Several fit: "Dune" (1984), "Dune" (2021)' in run("refresh", "--unmatched")
    assert not Metadata.objects.filter(source="TMDB").exists()
    delays = []
    for _ in range(3):
        delays.append(round((Match.objects.get().due_at - timezone.now()) / timedelta(days=1)))
        providers.seen.clear()
        run("refresh")
        assert providers.seen == []
        Match.objects.update(due_at=timezone.now())
        run("refresh")
    assert delays == [1, 2, 4]


def test_data_is_renewed_within_six_months(providers, enrich):
    providers.film(1, "Heat", 1995)
    enrich("movie", "Heat.mkv")
    assert Match.objects.get().due_at < timezone.now() + timedelta(days=180)
    providers.routes["/3/movie/1"]["overview"] = "Newer."
    Match.objects.update(due_at=timezone.now())
    run("refresh")
    assert description(name="Heat") == "Newer."


def test_a_renamed_film_is_matched_again_unless_it_was_picked(providers, enrich, tmp_path):
    providers.film(1, "Heat", 1995, credits=CAST)
    providers.film(2, "Ronin", 1998)
    enrich("movie", "Heat.mkv")
    film, path = Item.objects.get(kind="movie"), tmp_path / "movie/Heat.mkv"

    def renamed(name):
        nonlocal path
        path = path.rename(path.with_stem(name))
        enrich("movie")
        return description(pk=film.pk)

    assert renamed("Ronin") == "About Ronin."
    assert [image.source_uri[-5:] for image in Image.objects.all()] == ["2.jpg"]
    assert not Item.objects.filter(kind="person").exists()
    assert renamed("Holiday") is None
    assert [one.external_id for one in editing.match_candidates(film, "heat")] == ["1"]
    with pytest.raises(IsterError, match="TMDB has no movie with the id '99'"):
        editing.pick_match(film, "99")
    editing.pick_match(film, "1")
    assert renamed("Ronin") == "About Heat."
    editing.pick_match(film, None)
    run("refresh", "--force")
    assert description(pk=film.pk) is None and not editing.unmatched()
    editing.clear_pick(film)
    run_jobs("metadata_backfill")
    assert description(pk=film.pk) == "About Ronin."


def test_manual_edits_win_and_outlive_a_forced_refresh(providers, enrich, tmp_path, admin):
    providers.film(1, "Heat", 1995, tagline="Old")
    write_bytes(tmp_path / "movie/Heat/Heat.nfo", b"<movie><plot>Local</plot></movie>")
    enrich("movie", "Heat/Heat.mkv")
    film = Item.objects.get(kind="movie")
    assert description(pk=film.pk) == "Local"
    mine = {"title": "My Favourite", "description": "Mine"}
    editing.edit_fields(film, mine)
    providers.routes["/3/movie/1"]["tagline"] = "New"
    Metadata.objects.filter(description="Local").update(description="Damaged")
    write_picture(tmp_path / "movie/Heat/poster.jpg")
    assert Caller(admin)(f"mutation {{ refreshMovie(movieId: {film.pk}) }}")
    assert run_jobs("walk", "read", "register", "sidecars", "tidy", "metadata_backfill") == []
    assert fields(pk=film.pk).items() >= (mine | {"tagline": "New"}).items()
    assert [i.source for i in film.images.order_by("origin")] == ["LOCAL_FILE", "TMDB"]
    editing.edit_fields(film, {"title": "", "description": None})
    assert description(title="Heat") == "Local"
    with pytest.raises(IsterError, match="1999-10-15"):
        editing.edit_fields(film, {"released": "soon"})


def test_related_shows(providers, enrich, user):
    crime = [{"name": "Crime"}]
    providers.show(1, "Alpha", genres=crime, recommendations={"results": [{"id": 3}]})
    providers.show(2, "Beta", genres=crime)
    providers.show(3, "Gamma")
    providers.show(4, "Delta")
    enrich("show", *(f"{name}/S01E01.mkv" for name in ("Alpha", "Beta", "Gamma", "Delta")))
    alpha = Caller(user)("{ shows { content { related { name } } } }")["content"][0]
    assert alpha == {"related": [{"name": "Gamma"}, {"name": "Beta"}]}


def test_an_actor_is_looked_up_on_request(providers, enrich, admin):
    providers.film(1, "Heat", 1995, credits=CAST)
    providers.routes["/3/person/7"] = {"id": 7, "name": "Ann Lee", "birthday": "1960-02-03"}
    enrich("movie", "Heat.mkv")
    actor = Item.objects.get(kind="person", library=None, year=0)
    Caller(admin)(f"mutation {{ refreshPerson(personId: {actor.pk}) }}")
    run_jobs("metadata_backfill")
    assert Item.objects.get(pk=actor.pk).birth_year == 1960


def test_who_may_refresh_what(providers, enrich, user, admin):
    providers.film(1, "Heat", 1995)
    providers.show(2, "Harbour")
    enrich("movie", "Heat.mkv")
    enrich("show", "Harbour/S01E01.mkv")
    episode = Item.objects.get(kind="episode")
    assert Caller(user).error("mutation { refreshMetadata }")[0] == "FORBIDDEN"
    for wrong in (f"refreshMovie(movieId: {episode.pk})", "refreshMetadata(libraryId: 0)"):
        assert Caller(admin).error(f"mutation {{ {wrong} }}")[0] == "NOT_FOUND"
    whole = ["/3/search/tv", "/3/tv/2", "/3/tv/2/season/1"]
    for field, paths in {
        "refreshMetadata": [],
        f"refreshEpisode(episodeId: {episode.pk})": whole[2:],
        f"refreshShow(showId: {episode.parent.parent_id})": whole,
        f"refreshMetadata(mode: FORCE, libraryId: {episode.library_id})": whole,
    }.items():
        providers.seen.clear()
        assert Caller(admin)(f"mutation {{ {field} }}")
        run_jobs("metadata_backfill")
        assert [seen.path for seen in providers.calls()] == paths
    assert Caller(user)("{ attributions { source } }")[0] == {"source": "TMDB"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Cherry.2000.1080p.mkv", ("Cherry 2000", 1987)),
        ("Cherry 2000 {tmdb-1}.mkv", ("Cherry 2000", 1987)),
        ("Cherry 2021.mkv", ("Cherry", 2021)),
    ],
)
def test_the_provider_says_whether_a_year_is_part_of_the_title(providers, enrich, name, expected):
    providers.film(1, "Cherry 2000", 1987)
    providers.film(2, "Cherry", 2021)
    enrich("movie", name)
    assert Item.objects.values_list("title", "year").get() == expected


def test_an_nfo_says_that_a_year_is_part_of_the_title(enrich, tmp_path):
    nfo = b"<tvshow><title>Space: 1999</title></tvshow>"
    write_bytes(tmp_path / "show/Space 1999/tvshow.nfo", nfo)
    enrich("show", "Space 1999/S01E01.mkv")
    assert Item.objects.values_list("title", "year").get(kind="show") == ("Space: 1999", 0)


def test_episodes_of_one_date_do_not_take_each_others_title(providers, enrich):
    providers.show(1, "News")
    enrich("show", "News/2019-01-01 - Guest.mkv", "News/2019-01-01 - Election.mkv")
    assert {item.title for item in Item.objects.filter(kind="episode")} == {"Guest", "Election"}
