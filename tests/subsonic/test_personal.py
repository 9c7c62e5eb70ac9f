"""A star, a play, a playlist or a queue is the same thing here as in the other interfaces."""

from datetime import timedelta

from django.db.models import F
from django.test import Client

from ister.accounts import app_passwords
from ister.catalog.models import Favourite, Library, Rating, WatchStatus
from ister.catalog.models.queues import SourceType
from ister.playback import playlists, queues
from ister.playback.models import Activity
from ister.playback.queue_sources import QueueRequest
from ister.playback.saved_views import Definition
from metadata.podcasts import downloads
from tests.api.conftest import Caller
from tests.podcasts.feeds import item, rss
from tests.subsonic.app import App, names, payload_of
from tests.support.catalog import run_jobs, scan
from tests.support.media import write_audio
from tests.support.stand_ins import Answer, WebStandIn


def test_stars_ratings_and_plays(app, ids, admin):
    sand = ids["Sand"]
    assert app.error("star", id=[sand, 0]) == 70
    assert not Favourite.objects.exists()
    app("star", id=sand, artistId=ids["Bo"])
    assert [names(own) for own in app("getStarred2").values()] == [["Bo"], [], ["Sand"]]
    assert "starred" not in App(admin)("getSong", id=sand)
    app("unstar", id=sand)
    app("setRating", id=sand, rating=3)
    assert Rating.objects.get().value == 6
    Rating.objects.update(value=7)
    assert app.error("setRating", id=sand, rating=6) == 0
    app.media("stream", id=sand)
    for _ in range(2):  # An app that got no reply sends its plays again.
        assert app.error("scrobble", id=[0, sand], time=[1, 1_600_000_000_123]) == 70
    song = app("getSong", id=sand)
    assert (song["playCount"], song["played"]) == (1, "2020-09-13T12:26:40.123Z")
    assert (song["userRating"], "starred" in song) == (4, False)
    assert app("getAlbum", id=ids["Dunes"])["playCount"] == 1
    app("setRating", id=sand, rating=0)
    assert not Rating.objects.exists()


def test_now_playing_lasts_the_song_and_is_private(app, ids, user, admin):
    app("scrobble", id=ids["Sand"], submission="false")
    app("scrobble", id=ids["Flood"], submission="false")
    long_ago = F("heartbeat_at") - timedelta(minutes=3)
    Activity.objects.update(heartbeat_at=long_ago, ends_at=F("ends_at") + timedelta(minutes=1))
    [entry] = app("getNowPlaying")["entry"]
    assert (entry["title"], entry["playerName"], entry["minutesAgo"]) == ("Flood", "Tempo", 3)
    to_players = Caller(user)("{ serverActivitySnapshot { nowPlaying { activityKind } } }")
    assert to_players["nowPlaying"] == [{"activityKind": "PLAYBACK"}]
    assert App(admin)("getNowPlaying")["entry"] == []
    Activity.objects.update(ends_at=F("heartbeat_at"))
    assert app("getNowPlaying")["entry"] == []
    assert not WatchStatus.objects.exists()


def test_bookmarks_and_the_queue(app, ids, user):
    sand, flood = ids["Sand"], ids["Flood"]
    app("createBookmark", id=flood, position=1200, comment="Solo")
    [mark] = app("getBookmarks")["bookmark"]
    assert (mark["position"], mark["comment"], mark["entry"]["playCount"]) == (1200, "Solo", 0)
    app("deleteBookmark", id=flood)
    assert app("getBookmarks")["bookmark"] == app("getPlayQueue")["entry"] == []
    for position in (500, 900):
        app("savePlayQueueByIndex", id=[0, sand, flood, sand], currentIndex=3, position=position)
    queue = app("getPlayQueueByIndex")
    assert names(queue["entry"]) == ["Sand", "Flood", "Sand"]
    assert (queue["currentIndex"], queue["position"], queue["changedBy"]) == (2, 900, "Tempo")
    assert app.error("savePlayQueueByIndex", id=sand, currentIndex=1) == 0
    queues.create_queue(user, QueueRequest(SourceType.ALBUM, ids["Live"], ids["Encore"]))
    queue = app("getPlayQueue")
    assert (names(queue["entry"]), queue["current"]) == (["Opening", "Encore"], ids["Encore"])
    app("savePlayQueue")
    assert app("getPlayQueue")["entry"] == []
    assert not WatchStatus.objects.exists()


def test_a_playlist_spans_libraries_and_keeps_what_a_closed_one_holds(app, ids, user, tmp_path):
    write_audio(tmp_path / "More/01.mp3", title="Extra", artist="Ed", album="More")
    more = scan(tmp_path / "More", "music", "More").library
    ids = app.ids()
    assert names(app("getRandomSongs", musicFolderId=more.pk)["song"]) == ["Extra"]
    made = app("createPlaylist", name="Both", songId=[ids[n] for n in ("Extra", "Sand", "Flood")])
    assert (made["songCount"], made["duration"], made["owner"]) == (3, 5, "user")

    def edit(**changes):
        return app.reply("updatePlaylist", playlistId=made["id"], **changes)["status"]

    def listed():
        playlist = app("getPlaylist", id=made["id"])
        return [playlist["name"], *names(playlist["entry"])]

    for wrong in ({"songIdToAdd": ids["Tides"]}, {"songIndexToRemove": 3}, {"public": "true"}):
        assert edit(name="Lost", **wrong) == "failed"
    Library.objects.filter(pk=more.pk).update(visible_to_all=False)
    assert listed() == ["Both", "Sand", "Flood"]
    assert app.error("stream", id=ids["Extra"]) == app.error("getArtist", id=ids["Ed"]) == 70
    assert edit(name="Kept", songIndexToRemove=0, songIdToAdd=ids["Encore"]) == "ok"
    Library.objects.update(visible_to_all=True)
    assert listed() == ["Kept", "Extra", "Flood", "Encore"]
    many = app.post("createPlaylist", playlistId=made["id"], songId=[ids["Sand"]] * 1200)
    assert b'songCount="1200"' in many.content
    app("deletePlaylist", id=made["id"])
    assert app.error("createPlaylist", name="Odd", songId=[ids["Sand"], 0]) == 70
    assert names(app("getPlaylists")["playlist"]) == ["Mix"]


def test_smart_playlists_and_those_of_files_are_read_only(app, ids, user, library):
    everything = {"match": "all", "conditions": [], "groups": []}
    playlists.create_playlist(user, Definition("All", library.pk, everything, "track"), smart=True)
    smart, of_file = app("getPlaylists")["playlist"]
    assert (smart["songCount"], of_file["public"]) == (5, True)
    assert names(app("getPlaylist", id=of_file["id"])["entry"]) == ["Sand", "Flood"]
    for playlist in (smart, of_file):
        assert app.error("updatePlaylist", playlistId=playlist["id"], songIdToAdd=ids["Sand"]) == 0


def test_podcasts(app, admin, tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "KEPT_FREE_BYTES", 0)
    sound, owner = write_audio(tmp_path / "a.mp3").read_bytes(), App(admin)
    with WebStandIn({"/feed": rss(*map(item, (1, 2, 3, 4))), "*": sound}) as web:
        assert app.error("createPodcastChannel", url=web.url("/feed")) == 50
        owner("createPodcastChannel", url=web.url("/feed", "ann:s3cret@"))
        run_jobs("podcast_download")
        [channel] = app("getPodcasts")["channel"]
        assert "s3cret" not in str(channel)
        newest, *_, oldest = channel["episode"]
        assert app("getNewestPodcasts", count=1)["episode"] == [newest]
        assert app.media("stream", id=newest["streamId"])[1] == sound
        assert (oldest["status"], "streamId" in oldest) == ("skipped", False)
        assert app.error("stream", id=oldest["id"]) == 0
        assert app("getPodcastEpisode", id=oldest["id"])["status"] == "downloading"
        run_jobs("podcast_download")
    assert app("getPodcastEpisode", id=oldest["id"])["status"] == "completed"
    owner("deletePodcastEpisode", id=oldest["id"])
    assert app("getPodcastEpisode", id=oldest["id"])["status"] == "skipped"
    owner("deletePodcastChannel", id=channel["id"])
    assert app("getPodcasts")["channel"] == []


def test_a_station_is_relayed_until_the_app_password_ends(app, tmp_path):
    with WebStandIn({"/live": Answer(b"sound", headers={"Content-Type": "audio/mpeg"})}) as web:
        lines = f"#EXTM3U\n#EXTINF:-1,Jazz FM\n{web.url('/live', 'ann:s3cret@')}\n"
        (tmp_path / "radio.m3u").write_text(f"{lines}#EXTINF:200,A song\n{web.url('/a.mp3')}\n")
        scan(tmp_path, "folder")
        run_jobs("playlists")
        [station] = app("getInternetRadioStations")["internetRadioStation"]
        url = station["streamUrl"]
        assert (station["name"], "s3cret" in url, app.password in url) == ("Jazz FM", False, False)
        assert payload_of(Client().get(url))[1] == b"sound"
    assert Client().get(url.replace(f".{station['id']}:", ".99:")).status_code == 401
    Library.objects.update(visible_to_all=False)
    assert Client().get(url).status_code == 404
    app_passwords.revoke(app_passwords.in_use())
    assert Client().get(url).status_code == 401
