"""Nobody sees another's state, or their own in a library that was withdrawn."""

import json
from types import SimpleNamespace

import pytest

from tests.playback.conftest import MINUTE, QUEUE, names, new_player, playable

EVERYTHING = {"match": "ALL"}


@pytest.fixture
def made(shelf, ann):
    """What Ann did in a library that is granted to her alone."""
    films, owner = shelf("movie", visible_to_all=False), new_player("owner", is_admin=True)
    library, film = films.library, playable(films, "movie", "Secret")

    def grant(granted):
        owner.do("setUserLibraryAccess", userId=ann.user, libraryId=library, granted=granted)

    grant(True)
    queue = ann.beat(ann.queue("MOVIE", film), 5 * MINUTE)
    ann.rate(film, 9)
    named = {"name": "Secret", "libraryId": library}
    playlist = ann.do("createPlaylist", "{ id }", input=named | {"type": "MANUAL"})["id"]
    entry = ann.do("addPlaylistItem", "{ items { id } }", playlistId=playlist, mediaId=film)
    view = named | {"kind": "MOVIE", "filter": EVERYTHING}
    view_id = ann.do("createSavedView", "{ id }", input=view)["id"]
    status = film.watch_statuses.get()
    return SimpleNamespace(**locals())


def state_seen_by(player, made):
    reply = player.reply(
        f"""{{ recentlyWatched {{ movie {{ name }} }} playlists {{ name }} savedViews {{ name }}
        playlistById(id: {made.playlist}) {{ name }} getPlayQueue(id: {made.queue["id"]}) {QUEUE}
        playbackHistory(mediaType: MOVIE, mediaId: {made.film.pk}) {{ movie {{ name }} }}
        movies(filter: {{match: ALL, conditions: [{{field: RATING, operator: IS_SET}}]}})
            {{ content {{ name }} }}
        libraries {{ mostPlayedMovies {{ name }} highestRatedMovies {{ name }} }} }}"""
    )
    assert "errors" not in reply
    return json.dumps(reply).count("Secret")


def assert_cannot_reach(player, made):
    entry = {"playlistId": made.playlist, "playlistItemId": made.entry["items"][0]["id"]}
    for mutation, selection, arguments in (
        ("deletePlaylist", "", {"id": made.playlist}),
        ("removePlaylistItem", "{ id }", entry),
        ("movePlaylistItem", "{ id }", entry),
        ("addPlaylistItem", "{ id }", {"playlistId": made.playlist, "mediaId": made.film}),
        ("deleteSavedView", "", {"id": made.view_id}),
        ("updateSavedView", "{ id }", {"id": made.view_id, "input": made.view}),
        *(
            ("createPlayQueue", "{ id }", {"input": {"sourceType": kind, "sourceId": source}})
            for kind, source in (("PLAYLIST", made.playlist), ("FILTER", made.view_id))
        ),
    ):
        assert player.refusal(mutation, selection, **arguments) == "NOT_FOUND", mutation
    assert not player.do("deleteWatchStatus", id=made.status)


def test_another_user_of_the_library(ann, bob, made):
    made.owner.do("setLibraryVisibleToAll", libraryId=made.library, visibleToAll=True)
    assert state_seen_by(ann, made) == 9
    entry = {"playQueueItemId": made.queue["currentItemId"]}
    for other in (bob, made.owner):
        assert state_seen_by(other, made) == 0
        assert_cannot_reach(other, made)
        beat = {"id": made.queue["id"], "progressInMilliseconds": 1, **entry}
        assert other.refusal("updatePlayQueue", "{ id }", **beat) == "NOT_FOUND"
        edit = {"playQueueId": made.queue["id"], **entry}
        assert other.refusal("removePlayQueueItem", "{ id }", **edit) == "NOT_FOUND"


def test_a_withdrawn_library_hides_everything_and_loses_nothing(ann, made):
    assert state_seen_by(ann, made) == 9
    made.grant(False)
    assert state_seen_by(ann, made) == 0
    assert_cannot_reach(ann, made)
    queue = ann.beat(made.queue, 9 * MINUTE)
    assert ([e["accessible"] for e in queue["playQueueItems"]], names(queue)) == ([False], [])
    film = {"mediaType": "MOVIE", "mediaId": made.film}
    assert ann.refusal("markPlayed", "{ id }", **film) == "NOT_FOUND"
    assert ann.refusal("setRating", **film, rating=1) == "NOT_FOUND"
    assert ann.refusal("addPlayQueueItem", "{ id }", playQueueId=queue["id"], **film) == "NOT_FOUND"
    made.grant(True)
    assert (state_seen_by(ann, made), ann.history(made.film)) == (9, [(5 * MINUTE, False)])


def test_only_admins_grant(ann, made):
    assert ann.error("{ users { id } }")[0] == "FORBIDDEN"
    opened = {"libraryId": made.library, "visibleToAll": True}
    assert ann.refusal("setLibraryVisibleToAll", **opened) == "FORBIDDEN"
    access = {"userId": ann.user, "libraryId": made.library, "granted": True}
    assert ann.refusal("setUserLibraryAccess", **access) == "FORBIDDEN"
    made.grant(True)
    assert made.owner("{ users { name grantedLibraries { id } } }") == [
        {"name": "ann", "grantedLibraries": [{"id": str(made.library.pk)}]},
        {"name": "owner", "grantedLibraries": []},
    ]
