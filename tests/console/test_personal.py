"""Progress, favourites, ratings, playlists and filters, through their pages."""

import pytest
from django.utils import timezone

from ister.catalog.kinds import Sorting, SortingOrder
from ister.catalog.models import Genre, Item, Playlist, WatchStatus
from ister.media.facts import Facts, StreamFacts
from ister.playback import history, positions, preferences, reading
from tests.api.conftest import Shelf
from tests.console.conftest import Visitor
from tests.playback.conftest import MINUTE, new_audiobook, new_show, playable


@pytest.fixture
def viewer(admin, user):
    return Visitor(user)


def send(viewer, label, **typed):
    """Press the button that only has an icon, and this label."""
    [button] = viewer.page.xpath("//main//button[@aria-label=$label]", label=label)
    button.text = label
    for child in list(button):
        button.remove(child)
    return viewer.press(label, **typed)


def titles(viewer):
    return viewer.page.xpath("//main//a[@class='card']/@title")


def test_a_film_shows_what_is_left_and_leaves_continue(viewer, user):
    film = playable(Shelf("movie"), "movie", "Salt")
    positions.save_position(user, film.pk, 10 * MINUTE)
    text = viewer.open(f"/items/{film.pk}")
    assert "20 min left" in text and "Resume Start over" in text
    assert "Continue Salt 20 min left" in viewer.open("/")
    token = {"csrfmiddlewaretoken": viewer.client.cookies["csrftoken"].value}
    assert "Continue Salt" not in send(viewer, "Take Salt off Continue", **token)
    assert "20 min left" in viewer.open(f"/items/{film.pk}")
    assert "Watched Play" in viewer.press("Mark as watched")
    viewer.press("Mark as unwatched")
    assert not WatchStatus.objects.exists()


def test_a_film_starts_in_the_best_version_for_the_browser(viewer, user):
    films, files = Shelf("movie"), {}
    film = films.item("movie", "Salt")
    for height, codec in ((480, "h264"), (1080, "h264"), (2160, "hevc")):
        facts = Facts(streams=(StreamFacts(0, "video", codec, width=1, height=height),))
        told = {"link": {"edition": str(height)}, "duration_ms": 30 * MINUTE}
        files[height] = films.file(f"{height}.mkv", film, facts=facts, **told).pk

    def started():
        return viewer.client.get(f"/items/{film.pk}/play?as=cue").json()["file_id"]

    assert started() == files[1080]
    viewer.client.cookies["ister_takes"] = "videoCodecs=h264,hevc"
    assert started() == files[2160]
    positions.save_position(user, film.pk, 10 * MINUTE, file_id=files[480])
    assert started() == files[480]


def test_a_season_goes_on_where_one_is(viewer, user):
    show, episodes = new_show(Shelf("show"), "S", 4, 2)
    for watched in (episodes[0], episodes[2], episodes[4]):
        history.set_watched(user, watched.pk, watched=True)
    assert "3 episodes left Play S2 E2" in viewer.open(f"/items/{show.pk}")
    assert "2 episodes left Play S1 E4" in viewer.open(f"/items/{episodes[0].parent_id}")
    assert "Adjust" not in viewer.html and 'class="timeline"' not in viewer.html
    assert "Play S1 E2" in send(viewer, "S 1x4: watched")


def test_a_book_that_was_only_read_plays_from_its_start(viewer, user):
    book, _ = new_audiobook(Shelf("book"), "A")
    reading.record_reading(user, book.pk, "middle", 0.4)
    viewer.open(f"/items/{book.pk}")
    assert viewer.page.xpath("normalize-space(//a[@data-play])") == "Play"


def test_books_and_series_show_the_place(viewer, user):
    books = Shelf("book")
    series = books.item("series", "Tides")
    (first, _), (second, chapters) = (new_audiobook(books, name) for name in "AB")
    for number, book in enumerate((first, second), 1):
        book.parent, book.number = series, number
        book.save()
    reading.record_reading(user, first.pk, "end", 1)
    positions.save_position(user, chapters[1].pk, 4 * MINUTE)
    assert "16 min left Resume" in viewer.open(f"/items/{second.pk}")
    assert "B 2 6 min left" in " ".join(viewer.page.xpath("//li[@aria-current]/a//text()"))
    assert "1 volume left Resume" in viewer.open(f"/items/{series.pk}")
    viewer.open(f"/libraries/{books.library.pk}?unwatched=on")
    assert titles(viewer) == ["B"]


def test_libraries_filter_by_genre_year_and_unwatched(viewer, user):
    films, shows = Shelf("movie"), Shelf("show")
    a, b, _ = (playable(films, "movie", n, year=y) for n, y in (("A", 1999), ("B", 1), ("C", 1999)))
    for film in (a, b):
        Genre.objects.create(item=film, name="Comédie", key="comedie")
    (done, _), (_, [begun, _]) = new_show(shows, "Done", 2), new_show(shows, "Begun", 2)
    for watched in (a, done, begun):
        history.set_watched(user, watched.pk, watched=True)
    asked = {"genre=comedie": "AB", "year=1999": "AC", "unwatched=on": "BC", "genre=x": ""}
    for query, expected in (asked | {"genre=comedie&year=1999&unwatched=on": ""}).items():
        assert "Any genre Comédie" in viewer.open(f"/libraries/{films.library.pk}?{query}")
        assert "".join(titles(viewer)) == expected, query
    assert "Comédie" not in viewer.open(f"/libraries/{shows.library.pk}?unwatched=on")
    assert titles(viewer) == ["Begun"]


@pytest.mark.parametrize("direction", SortingOrder)
@pytest.mark.parametrize("sorting", Sorting)
def test_a_library_opens_in_the_order_that_the_user_saved(viewer, owner, user, sorting, direction):
    films = Shelf("movie")
    for title, year in (("B", 2003), ("C", 2001), ("A", 2002)):
        film = playable(films, "movie", title, year=year)
        Item.objects.filter(pk=film.pk).update(added_at=timezone.now())
    rising = {Sorting.NAME: "ABC", Sorting.RELEASE_YEAR: "CAB", Sorting.DATE_CREATED: "BCA"}
    preferences.set_library_sorting(user, films.library.pk, sorting, direction)
    page = f"/libraries/{films.library.pk}"
    viewer.open(page)
    step = 1 if direction == SortingOrder.ASCENDING else -1
    assert "".join(titles(viewer)) == rising[sorting][::step]
    for visitor, path in ((viewer, f"{page}?sort=name"), (owner, page)):
        visitor.open(path)
        assert "".join(titles(visitor)) == "ABC"


def test_favourites_and_ratings_are_set_and_browsed(viewer, owner):
    film = playable(Shelf("movie"), "movie", "Salt")
    viewer.open(f"/items/{film.pk}")
    send(viewer, "Favourite")
    viewer.press("8")
    assert "Films Salt" in viewer.open("/favourites") and "Salt 8 of 10" in viewer.open("/ratings")
    assert "Salt" not in owner.open("/favourites") + owner.open("/ratings")
    viewer.open(f"/items/{film.pk}")
    send(viewer, "Favourite")
    viewer.press("Clear")
    assert "Salt" not in viewer.open("/favourites") + viewer.open("/ratings")


def test_a_playlist_is_made_filled_ordered_renamed_and_deleted(viewer, owner):
    film, (show, _) = playable(Shelf("movie"), "movie", "Salt"), new_show(Shelf("show"), "S", 2)
    viewer.open(f"/items/{film.pk}/playlists")
    assert "Added Salt to Friday" in viewer.press("Make and add", name="Friday")
    viewer.open(f"/items/{show.pk}/playlists")
    viewer.press("Add")
    address = f"/playlists/{Playlist.objects.get().pk}"
    assert "3 videos" in viewer.open(address)
    for label in ("Move Salt up", "Move Salt down", "Move S 1x2 up", "Remove S 1x1"):
        send(viewer, label)
    assert viewer.page.xpath("//ol/li/a/text()") == ["S 1x2", "Salt"]
    assert "Saturday 2 videos Late" in viewer.press("Save", name="Saturday", comment="Late")
    assert "No such playlist" in owner.open(address)
    assert "No playlists" in viewer.press("Delete")


def test_a_large_library_offers_the_same_genres(viewer, monkeypatch):
    films, shows = Shelf("movie"), Shelf("show")
    Genre.objects.create(item=films.item("movie", "A"), name="Noir", key="noir")
    Genre.objects.create(item=films.item("movie", "B", visible=False), name="Epic", key="epic")
    Genre.objects.create(item=shows.item("show", "C"), name="Soap", key="soap")
    monkeypatch.setattr("ister.catalog.queries.genres.MANY_ITEMS", 0)
    viewer.open(f"/libraries/{films.library.pk}")
    assert viewer.page.xpath("//*[@name='genre']/option/text()") == ["Any genre", "Noir"]
