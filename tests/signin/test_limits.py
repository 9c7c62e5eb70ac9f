"""Users who see only some libraries, or only what suits their age."""

from io import StringIO

import pytest
from django.core.management import call_command

from ister.accounts import grants
from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_libraries
from ister.catalog.age_ratings import least_age
from ister.catalog.models import Item
from ister.catalog.search.query import search
from ister.errors import IsterError
from metadata.editing import edit_fields
from tests.api.conftest import Shelf
from tests.support import media
from tests.support.catalog import scan

AGES = {
    0: ["G", "Rated G", "U", "TV-Y", "FSK 0", "NL:AL", "ES:A", "MX-A", "Everyone", "TP"],
    7: ["TV-Y7", "TV-Y7-FV", "tv-y7", "SE-7"],
    8: ["UK:PG", "GB-PG", "United Kingdom:PG"],
    10: ["PG", "TV-PG", "Everyone 10+", "Rated PG for 2 scary scenes"],
    12: ["12A", "FSK-12", "de/12", "Germany:FSK 12", "ab 12", "-12", "M/12", "PG12", "U/A", "K-12"],
    13: ["PG-13", "pg13", "US:PG-13 / US:Rated PG-13", "Teen"],
    15: ["MA15+", "MA 15+", "AU:M", "UK:15", "US:PG / UK:15", "US:PG/UK:15"],
    17: ["R", "Rated R for violence", "USA:R", "NC-17", "TV-MA", "Mature 17+", "M"],
    18: ["R18+", "X", "VM18", "Adults Only 18+", "A", "CA:R", "Sweden:R"],
    None: ["", "NR", "Not Rated", "Unrated", "Rating Pending", "N/A", "1984", "99"],
}  # fmt: skip


@pytest.mark.parametrize("age", AGES)
def test_ratings_as_people_write_them(age):
    assert {text: least_age(text) for text in AGES[age]} == dict.fromkeys(AGES[age], age)


def test_the_servers_country_reads_a_bare_label():
    assert [least_age("A", country) for country in ("es", "IN")] == [0, 18]


def ister_user(*arguments):
    call_command("user", *arguments, stdout=(out := StringIO()))
    return out.getvalue()


def test_a_limited_user_sees_no_later_library(user):
    kids, _ = Shelf("movie").library, Shelf("movie")
    assert f"sees {kids}, and no later" in ister_user("add", "Tim", "--only", kids.name)
    home = Shelf("folder").library
    tim = User.objects.filter(name="Tim")
    assert list(visible_libraries(tim.get())) == [kids]
    ister_user("limit", "tim", "--all", "--max-age", "0")
    assert set(visible_libraries(tim.get())) == set(visible_libraries(user)) - {home}
    ister_user("limit", "tim", "--only", home.name)
    assert (list(visible_libraries(tim.get())), tim.get().max_age) == ([home], 0)
    ister_user("limit", "tim", "--all", "--no-max-age")
    assert visible_libraries(tim.get()).count() == 3


@pytest.mark.parametrize(
    "wrong", [["--only", "Nowhere"], ["--max-age", "-1"], ["--admin", "--max-age", "9"]]
)
def test_a_refused_limit_leaves_no_unlimited_user(db, wrong):
    with pytest.raises(IsterError):
        ister_user("add", "Tim", *wrong)
    assert not User.objects.exists()


def nfo(path, root, rating):
    path.write_text(f"<{root}><mpaa>{rating}</mpaa></{root}>")


def test_files_folders_and_search_follow_the_winning_rating(user, tmp_path):
    for name, rating in {"Cub": "US:G", "Gore": "Rated R", "Plain": None}.items():
        media.write_video(tmp_path / name / f"{name} (2001).mkv")
        media.write_video(tmp_path / name / f"{name} (2001)-trailer.mkv")
        (tmp_path / name / "poster.jpg").write_bytes(media.picture_bytes())
        (tmp_path / name / f"{name} (2001).srt").write_text("1\n00:00:00,1 --> 00:00:01,0\nHi\n")
        if rating:
            nfo(tmp_path / name / "movie.nfo", "movie", rating)
    scan(tmp_path, "movie")
    grants.set_max_age(user, 12)

    def seen():
        scope = scope_of(user)
        titles = {item.title for item in scope.items()}
        assert {folder.path for folder in scope.folders()} == {"", *titles}
        assert {file.folder.path for file in scope.files()} == titles
        assert {i.title for name in ("cub", "gore", "plain") for i in search(name, scope)} == titles
        return titles, scope.files().count()

    assert seen() == ({"Cub"}, 5)
    edit_fields(Item.objects.get(title="Plain"), {"age_rating": "12"})
    edit_fields(Item.objects.get(title="Cub"), {"age_rating": "FSK 16"})
    assert seen() == ({"Plain"}, 4)


def test_episodes_follow_their_show_unless_rated_higher(user, tmp_path):
    for show, rating, second in (("Cubs", "TV-Y", "TV-MA"), ("Gore", "TV-MA", "TV-Y")):
        for number in (1, 2):
            media.write_video(tmp_path / show / f"{show} S01E0{number}.mkv")
        nfo(tmp_path / show / "tvshow.nfo", "tvshow", rating)
        nfo(tmp_path / show / f"{show} S01E02.nfo", "episodedetails", second)
    scan(tmp_path, "show")
    grants.set_max_age(user, 6)
    scope = scope_of(user)
    assert sorted(item.kind for item in scope.items()) == ["episode", "season", "show"]
    assert {file.name for file in scope.files()} == {"Cubs S01E01.mkv", "tvshow.nfo"}
    assert [len(search(f"cubs s01e0{number}", scope, kinds=["episode"])) for number in (1, 2)] == [
        1,
        0,
    ]


def test_an_unlimited_user_pays_one_query(user, django_assert_num_queries):
    Shelf("movie")
    with django_assert_num_queries(1):
        assert scope_of(user).allowed is None
