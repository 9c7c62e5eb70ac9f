"""Where a show, season, album or book starts or goes on, with specials out of the way."""

from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from ister.catalog.models import WatchStatus
from tests.playback.conftest import MINUTE, media_of, names, new_audiobook, new_show, playable


@pytest.fixture
def show(shelf):
    """Its episodes by their codes, such as "2x1". Those of season 0 are specials."""
    shows = shelf("show")
    whole, episodes = new_show(shows, "S", 2, 2)
    season = shows.item("season", "Specials", parent=whole, number=0)
    episodes += [
        playable(shows, "episode", f"S 0x{n}", parent=season, season=0, number=n) for n in (1, 2)
    ]
    return {"whole": whole} | {episode.name[2:]: episode for episode in episodes}


def on_the_page(player, whole):
    client = Client()
    client.force_login(player.user)
    return client.get(reverse("play", args=[whole.pk])).url


def starts_at(player, whole, part):
    """Both the API's queue and the page must start there."""
    queue = player.queue(whole.kind.upper(), whole)
    [current] = [e for e in queue["playQueueItems"] if e["id"] == queue["currentItemId"]]
    page = reverse("play", args=[part.pk])
    return (media_of(current), on_the_page(player, whole)) == ([part.name], page)


WATCHED = {
    "nothing": ([], None, "1x1"),
    "a special in between": (["2x1", "0x1"], "2x2", "2x2"),
    "all specials in between": (["2x1", "0x1", "0x2"], "2x2", "2x2"),
    "on after a special": (["0x1", "1x2"], "2x1", "2x1"),
    "only a special": (["0x1"], "1x1", "1x1"),
    "a special after the end": (["2x2", "0x1"], None, "1x1"),
}


@pytest.mark.parametrize(("watched", "offered", "start"), WATCHED.values(), ids=WATCHED)
def test_a_special_never_derails_a_show(ann, show, watched, offered, start):
    for code in watched:
        ann.played(show[code])
    assert ann.continuing() == ([("EPISODE", f"S {offered}")] if offered else [])
    assert starts_at(ann, show["whole"], show[start])


def test_a_special_interrupts_an_episode_only_until_it_ends(ann, show):
    ann.beat(ann.queue("SHOW", show["whole"], startId=show["2x1"]), 5 * MINUTE)
    WatchStatus.objects.update(updated_at=timezone.now() - timedelta(days=400))
    special = ann.queue("SHOW", show["whole"], startId=show["0x1"])
    ann.beat(special, 5 * MINUTE)
    assert ann.continuing() == [("EPISODE", "S 0x1")]
    ann.beat(special, 30 * MINUTE)
    assert ann.continuing() == [("EPISODE", "S 2x1")]


def test_specials_play_last(ann, show):
    codes = ["1x1", "1x2", "2x1", "2x2", "0x1", "0x2"]
    assert names(ann.queue("SHOW", show["whole"])) == [f"S {code}" for code in codes]


def test_a_season_goes_on_only_where_the_show_does(ann, show):
    ann.played(show["2x1"])
    for code in ("0x1", "1x1", "2x2"):
        assert on_the_page(ann, show[code].parent) == reverse("play", args=[show[code].pk])


def test_a_book_goes_on_and_an_album_starts_over(ann, bob, shelf):
    book, chapters = new_audiobook(shelf("book"), "B")
    music = shelf("music")
    album = music.album("Blue", music.item("person", "Joni"))
    track = album.children.order_by("number").first()
    ann.played(chapters[0])
    ann.played(track)
    assert starts_at(ann, book, chapters[1])
    assert starts_at(bob, book, chapters[0])
    assert starts_at(ann, album, track)
