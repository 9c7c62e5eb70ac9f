"""Finding items, on whichever database the suite runs on."""

import itertools

import pytest
from django.db import connection
from hypothesis import given, settings
from hypothesis import strategies as st

from ister.catalog.kinds import Origin
from ister.catalog.models import Credit, Item, Library, Metadata
from ister.catalog.queries.scope import Scope
from ister.catalog.search import index, words
from ister.catalog.search.query import search
from metadata.models import Feed
from tests.api.conftest import Caller
from tests.console.conftest import Visitor
from tests.support.catalog import run_jobs, scan
from tests.support.media import write_audio, write_video

KEYS = itertools.count()
TITLES = (
    *("Alien", "Aliens", "Alien Resurrection", "The Alien Factor", "Amélie", "Spider-Man"),
    *("The Lord of the Rings", "千と千尋の神隠し", "기생충", "Брат", "Smørrebrød", "÷", "M*A*S*H"),
    *("Ocean's Eleven", "L'Avventura", "Fast & Furious", "1917", "1984", "दिलवाले दुल्हनिया"),
    *("The Matrix", "The Shawshank Redemption", "Pirates of the Caribbean", "Star Wars"),
    *("Dr. Strangelove", "Rocky II", "Heat"),
)
FIRST_RESULTS = {
    "case": ("ALIEN", "Alien"),
    "accent in the title": ("amelie", "Amélie"),
    "accent in the term": ("àlien", "Alien"),
    "a letter that has no plain form": ("smorrebrod", "Smørrebrød"),
    "prefix": ("resur", "Alien Resurrection"),
    "prefix of each word": ("lor rin", "The Lord of the Rings"),
    "any order": ("rings lord", "The Lord of the Rings"),
    "wrong letter": ("amelue", "Amélie"),
    "wrong first letter": ("emelie", "Amélie"),
    "missing letter": ("resurection", "Alien Resurrection"),
    "extra letter": ("ammelie", "Amélie"),
    "swap across the middle": ("amleie", "Amélie"),
    "a typo in every word": ("teh lrod fo thr rinsg", "The Lord of the Rings"),
    "typo in Cyrillic": ("брта", "Брат"),
    "inside Japanese": ("神隠", "千と千尋の神隠し"),
    "inside Korean": ("생충", "기생충"),
    "Hindi": ("दुल्हनिया", "दिलवाले दुल्हनिया"),
    "wide letters": ("ａｌｉｅｎｓ", "Aliens"),
    "joined": ("spiderman", "Spider-Man"),
    "apart": ("spider man", "Spider-Man"),
    "letters with stars": ("mash", "M*A*S*H"),
    "apostrophe": ("oceans 'eleven", "Ocean's Eleven"),
    "elision": ("avventura", "L'Avventura"),
    "ampersand": ("fast and furious", "Fast & Furious"),
    "only a symbol": ("÷", "÷"),
    "operators are text": ('alien" (factor* -', "The Alien Factor"),
    "two typos in a long word": ("pirates of the carribean", "Pirates of the Caribbean"),
    "spelt by ear": ("matrics", "The Matrix"),
    "a word in two": ("shaw shank", "The Shawshank Redemption"),
    "two words in one": ("starwars", "Star Wars"),
    "a short form": ("doctor strangelove", "Dr. Strangelove"),
    "a numeral": ("rocky 2", "Rocky II"),
    "an article too many": ("the heat", "Heat"),
    "a year that is unknown": ("shawshank redemption 1994", "The Shawshank Redemption"),
    "two typos": ("amalue", None),
    "another number": ("1918", None),
    "blank": ("  ", None),
}


@pytest.fixture
def library(db):
    return Library.objects.create(name="Films", type="movie")


def add(library, title, kind="movie", **fields):
    return Item.objects.create(
        library=library, kind=kind, key=next(KEYS), name=title, title=title, **fields
    )


def titles(term, library, size=20):
    return [item.title for item in search(term, Scope.of([library]), size)]


@pytest.mark.parametrize(("term", "expected"), FIRST_RESULTS.values(), ids=FIRST_RESULTS)
def test_first_result(library, term, expected):
    for title in TITLES:
        add(library, title)
    assert next(iter(titles(term, library)), None) == expected


def test_an_exact_title_leads_however_many_others_match(library):
    for number in range(60):
        add(library, f"Love Song {number}", "track")
        add(library, "Love", "track")
    film = add(library, "Love")
    assert search("love", Scope.of([library]), 5)[0] == film
    assert titles("love", library, 61) == ["Love"] * 61
    assert titles("love song 59", library)[0] == "Love Song 59"


def test_the_index_follows_every_change(library):
    show = add(library, "Harbour", "show")
    episode = add(library, "Pilot", "episode", parent=add(library, "S", "season", parent=show))
    assert titles("harbour pilot", library) == ["Pilot"]
    Item.objects.filter(pk=show.pk).update(name="Lighthouse", title="Lighthouse")
    assert titles("harbour", library) == []
    assert titles("lighthouse", library) == ["Lighthouse", "Pilot"]
    dutch = Metadata.objects.create(item=show, origin=Origin.PROVIDER, title="Vuurtoren")
    assert titles("vuurtoren", library) == ["Lighthouse"]
    dutch.delete()
    episode.delete()
    assert titles("vuurtoren", library) == titles("pilot", library) == []


@pytest.mark.parametrize("quick", [True, False])
def test_what_a_scan_found_is_found(db, tmp_path, monkeypatch, quick):
    monkeypatch.setattr(index, "BATCH_SIZE", 1)
    write_audio(tmp_path / "Band/Record/01 Yesterday.mp3")
    library = scan(tmp_path, "music", quick=quick).library
    assert index.index_pending() == quick
    assert titles("band yesterday", library) == ["Yesterday"]


def test_only_what_the_caller_sees(library, user, admin):
    private = Library.objects.create(name="Private", type="movie", visible_to_all=False)
    add(library, "Night Gone", visible=False)
    for shelf, name in (library, "Open"), (private, "Secret"):
        actor = add(None, f"Night {name} Actor", "person")
        Credit.objects.create(item=add(shelf, f"Night {name}"), person=actor, type="cast")
    text = """query($id: ID) { search(term: "night", libraryId: $id) {
        ... on Movie { name } ... on Person { name } } }"""

    def names(caller, **variables):
        return [result["name"] for result in Caller(caller)(text, **variables)]

    assert names(user) == ["Night Open", "Night Open Actor"]
    assert names(user, id=private.pk) == names(user, id="x") == []
    assert names(admin, id=private.pk) == ["Night Secret", "Night Secret Actor"]


def test_a_podcast_is_found_while_it_is_subscribed_to(library, user):
    for title, active in ("Talk On", True), ("Talk Off", False):
        Feed.objects.create(item=add(library, title, "podcast"), url=title, active=active)
    found = Caller(user)('{ search(term: "talk") { ... on Podcast { title } } }')
    assert found == [{"title": "Talk On"}]


def test_rebuilding_restores_a_lost_index(library, user, admin):
    add(library, "Alien")
    assert titles("alien", library)
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM search_entry")
    assert not titles("alien", library)
    assert Caller(user).error("mutation { rebuildSearchIndex }")[0] == "FORBIDDEN"
    assert Caller(admin)("mutation { rebuildSearchIndex }")
    run_jobs("search")
    assert titles("alien", library) == ["Alien"]


def test_any_text_is_a_term_and_finds_its_own_title(library):
    @settings(max_examples=60)
    @given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=60))
    def check(title):
        item = add(library, title)
        assert search(title, Scope.of([library])) == ([item] if title.strip() else [])
        item.delete()

    check()
    for term in ("\0", "\ud800", "a " * 5000, "x" * 5000, "\\':*&|!", "%s %(a)s"):
        assert search(term, Scope.of([library])) == []


@given(st.text("abc", min_size=2, max_size=7), st.integers(0, 7), st.sampled_from("abc"))
def test_the_ranges_hold_every_word_one_typo_away(typed, place, letter):
    head, tail = typed[:place], typed[place:]
    for word in (
        head + tail[1:],
        head + letter + tail,
        head + letter + tail[1:],
        head + tail[1::-1] + tail[2:],
    ):
        assert words.is_one_typo_from(typed, word)
        keys = words.vocabulary_keys([word])
        ranges = words.near_ranges(typed)
        assert not keys or any(low <= key <= high for key in keys for low, high in ranges)


def test_a_year_picks_among_namesakes(library):
    old, new = (add(library, "Dune", year=year) for year in (1984, 2021))
    named = add(library, "Wonder Woman 1984", year=2020)
    add(library, "Wonder Woman", year=1984)
    for term, expected in {"dune 1984": old, "Dune (2021)": new, "2020 dnue": new}.items():
        assert search(term, Scope.of([library])) == [expected]
    assert search("wonder woman 1984", Scope.of([library]))[0] == named


def test_an_episode_is_found_by_its_numbers(library):
    for name in ("Lighthouse", "Harbour"):
        season = add(library, "Season 1", "season", parent=add(library, name, "show"))
        for number in (1, 2):
            add(
                library,
                f"{name[0]}{'ab'[number - 1]}",
                "episode",
                parent=season,
                season=1,
                number=number,
            )
    for term in ("lighthouse s01e02", "Lighthouse 1x02", "lighthuose season 1 episode 2"):
        assert titles(term, library) == ["Lb"]
    assert titles("lighthouse s1", library) == ["La", "Lb"]
    assert titles("lighthouse s02e01", library) == []


def test_home_videos_are_found_by_name(db, tmp_path, user):
    for path in ("Summer 2019/Beach.mp4", "Été à Nice.mp4", "Anna's party.mp4"):
        write_video(tmp_path / path)
    library = scan(tmp_path, "folder").library

    def found(term):
        rows = Caller(user)("query($t: String!) { searchFiles(term: $t) { path } }", t=term)
        return [row["path"].rpartition("/")[2] for row in rows]

    assert (found("ete nice"), found("2019 beach")) == (["Été à Nice.mp4"], ["Beach.mp4"])
    assert found("annas party") == found("Anna’s") == found("anna's") == ["Anna's party.mp4"]
    assert "Beach.mp4" in Visitor(user).client.get("/search?q=beach").text
    Library.objects.filter(pk=library.pk).update(visible_to_all=False)
    assert found("beach") == []
