"""What is the user's own: stars, ratings, plays, bookmarks, the queue and what plays now."""

from itertools import zip_longest

from django.utils import timezone

from ister.catalog.kinds import ItemKind
from ister.catalog.queries.items import items_by_id, parse_id
from ister.errors import IsterError, NotFoundError
from ister.instants import instant
from ister.playback import positions
from ister.playback.favourites import set_favourite
from ister.playback.history import mark_played
from ister.playback.media import SONG_KINDS
from ister.playback.ratings import set_rating
from ister.playback.saved_queue import SavedQueue, last_queue, save_queue
from ister.playback.sessions.activities import report_song
from ister.playback.sessions.now_playing import Snapshot
from ister.subsonic import entries
from ister.subsonic.calls import Call, Code, Fields, ProtocolError, endpoint, moment_of
from ister.subsonic.entries import POINTS_PER_STAR, Entries
from ister.subsonic.ids import item_named, song_named
from ister.subsonic.replies import fields

MAX_STARS = 5


@endpoint("star")
def star(call: Call) -> None:
    _set_stars(call, favourite=True)


@endpoint("unstar")
def unstar(call: Call) -> None:
    _set_stars(call, favourite=False)


def _set_stars(call: Call, *, favourite: bool) -> None:
    named = [*call.all("id"), *call.all("albumId"), *call.all("artistId")]
    if not named:
        raise ProtocolError(Code.MISSING_PARAMETER, "Give an id, an albumId or an artistId.")
    items = [item_named(call, one) for one in dict.fromkeys(named)]
    for item in items:
        set_favourite(call.user, item.pk, favourite=favourite)


@endpoint("setRating")
def rate(call: Call) -> None:
    item, stars = item_named(call, call.required("id")), call.number("rating")
    if stars > MAX_STARS:
        raise IsterError(f"A rating is from 1 to {MAX_STARS}, or 0 to clear it.")
    set_rating(call.user, ItemKind(item.kind), item.pk, stars * POINTS_PER_STAR or None)


@endpoint("scrobble")
def scrobble(call: Call) -> None:
    """Count plays. A song that has gone since an offline play costs the others nothing."""
    named = call.all("id") or [call.required("id")]
    if not call.flag("submission", default=True):
        report_song(call.user, song_named(call, named[-1]), call.app_name)
        return
    times = [moment_of("time", text) for text in call.all("time")]
    if times and len(times) != len(named):
        raise IsterError("Give one time for each id, or none.")
    item_ids = list(map(parse_id, named))
    songs = {pk: i for pk, i in items_by_id(call.scope, item_ids).items() if i.kind in SONG_KINDS}
    for pk, at in zip_longest(item_ids, times):
        if pk in songs:
            mark_played(call.user, ItemKind(songs[pk].kind), pk, at)
    if songs.keys() != set(item_ids):
        raise NotFoundError("No such song." + " The other plays were counted." * bool(songs))


@endpoint("getNowPlaying")
def get_now_playing(call: Call) -> Fields:
    sessions = [one for one in Snapshot().seen_by(call.user) if one.item.kind in SONG_KINDS]
    described, now = Entries(call, [session.item for session in sessions]), timezone.now()
    playing = [
        described.song(session.item)
        | fields(
            username=session.user.name,
            minutesAgo=max(int((now - session.updated_at).total_seconds() // 60), 0),
            playerId=number,
            playerName=session.device_name,
        )
        for number, session in enumerate(sessions, 1)
    ]
    return {"nowPlaying": {"entry": playing}}


@endpoint("getBookmarks")
def get_bookmarks(call: Call) -> Fields:
    rows = list(positions.saved_positions(call.user, call.scope))
    songs = {song["id"]: song for song in entries.songs(call, [row.item_id for row in rows])}
    bookmarks = [
        fields(
            position=row.progress_ms,
            username=call.user.name,
            comment=row.comment,
            created=instant(row.created_at),
            changed=instant(row.updated_at),
            entry=song | {"bookmarkPosition": row.progress_ms},
        )
        for row in rows
        if (song := songs.get(str(row.item_id)))
    ]
    return {"bookmarks": {"bookmark": bookmarks}}


@endpoint("createBookmark")
def create_bookmark(call: Call) -> None:
    song, position_ms = song_named(call, call.required("id")), call.number("position")
    positions.save_position(call.user, song.pk, position_ms, comment=call.text("comment"))


@endpoint("deleteBookmark")
def delete_bookmark(call: Call) -> None:
    positions.clear_position(call.user, song_named(call, call.required("id")).pk)


@endpoint("savePlayQueue")
def save_play_queue(call: Call) -> None:
    named, current = call.all("id"), call.text("current")
    if named and current and current not in named:
        raise IsterError("current must be one of the ids.")
    _save_queue(call, named.index(current) if named and current else 0)


@endpoint("savePlayQueueByIndex")
def save_play_queue_by_index(call: Call) -> None:
    _save_queue(call, call.number("currentIndex", 0))


def _save_queue(call: Call, index: int) -> None:
    item_ids = list(map(parse_id, call.all("id")))
    queue = SavedQueue(item_ids, index, call.number("position", 0), call.app_name, timezone.now())
    save_queue(call.user, call.scope, queue)


@endpoint("getPlayQueue")
def get_play_queue(call: Call) -> Fields:
    queue = last_queue(call.user, call.scope)
    current = {"current": str(queue.item_ids[queue.current])} if queue.item_ids else {}
    return {"playQueue": _queue(call, queue) | current}


@endpoint("getPlayQueueByIndex")
def get_play_queue_by_index(call: Call) -> Fields:
    queue = last_queue(call.user, call.scope)
    current = {"currentIndex": queue.current} if queue.item_ids else {}
    return {"playQueueByIndex": _queue(call, queue) | current}


def _queue(call: Call, queue: SavedQueue) -> Fields:
    return {
        "position": queue.position_ms,
        "username": call.user.name,
        "changed": instant(queue.saved_at),
        "changedBy": queue.saved_by,
        "entry": entries.songs(call, queue.item_ids),
    }
