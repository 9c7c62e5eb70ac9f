"""Podcasts as admins and listeners use them."""

import json
import os
from datetime import timedelta

import pytest
from django.utils import timezone

from ister.catalog.libraries import share_over_dlna
from ister.catalog.models import File, Item, Library, WatchStatus
from ister.catalog.removal import remove_library
from ister.jobs import sweep, todo
from ister.jobs.models import Job
from metadata.podcasts import directory, downloads, feeds
from metadata.podcasts.expiry import expire_downloads
from tests.api.conftest import Caller
from tests.dlna.soap import Direct
from tests.podcasts.feeds import item, rss
from tests.support.catalog import run, run_jobs, scan
from tests.support.media import picture_bytes, write_audio, write_bytes
from tests.support.stand_ins import PUBLIC_HOST, Answer, WebStandIn, pretend_public, redirect

SUBSCRIBE = "mutation($url: String!) { subscribePodcast(feedUrl: $url) { id title feedUrl } }"
PODCAST = """query($id: ID) { podcastById(id: $id) {
    title author active error lastRefreshedAt episodeOrder images { id type source } } }"""
EPISODES = """query($id: ID!) { podcastEpisodes(podcastId: $id) { content {
    id title publishedAt downloaded downloadError durationInMilliseconds podcast { title }
    metadata { title language source } mediaFile { id mediaFileStreams { codecType } } } } }"""
DOWNLOAD = "mutation($id: ID!) { downloadPodcastEpisode(episodeId: $id) }"
COVER = '<itunes:image href="/cover.jpg"/>'


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return write_audio(tmp_path_factory.mktemp("sound") / "a.mp3", seconds=2).read_bytes()


@pytest.fixture
def host(sound, monkeypatch):
    monkeypatch.setattr(downloads, "KEPT_FREE_BYTES", 0)
    feed = rss(*map(item, (3, 5, 1, 4, 2)), more=COVER)
    with WebStandIn({"/feed": feed, "/cover.jpg": picture_bytes(), "*": sound}) as web:
        yield web


@pytest.fixture
def owner(admin):
    return Caller(admin)


@pytest.fixture
def ask(user):
    return Caller(user)


@pytest.fixture
def podcast(host, owner):
    podcast_id = owner(SUBSCRIBE, url=host.url("/feed"))["id"]
    work()
    return podcast_id


def work():
    return run_jobs("podcast_feeds", "podcast_download", "podcast_expiry")


def refresh(ask):
    assert ask("mutation { refreshPodcasts }")
    return work()


def episodes(ask, podcast):
    return {row["title"]: row for row in ask(EPISODES, id=podcast)["content"]}


def downloaded(ask, podcast):
    return [title for title, row in episodes(ask, podcast).items() if row["downloaded"]]


def test_a_subscription_brings_the_newest_three(podcast, ask):
    about = ask(PODCAST, id=podcast)
    assert (about["title"], about["author"], about["error"]) == ("Talk", "Ann", None)
    assert [(i["type"], i["source"]) for i in about["images"]] == [("COVER", "PODCAST_FEED")]
    assert ask("{ libraries { name type } }") == [{"name": "Podcasts", "type": "PODCAST"}]
    assert downloaded(ask, podcast) == ["Day 5", "Day 4", "Day 3"]
    newest, *_, oldest = episodes(ask, podcast).values()
    assert newest["publishedAt"] == "2024-05-05T08:00:00.000Z"
    assert newest["metadata"] == [{"title": "Day 5", "language": None, "source": "PODCAST_FEED"}]
    assert newest["mediaFile"][0]["mediaFileStreams"] == [{"codecType": "AUDIO"}]
    assert newest["durationInMilliseconds"] == pytest.approx(2000, abs=100)
    assert (oldest["durationInMilliseconds"], oldest["mediaFile"]) == (600_000, [])
    assert ask(DOWNLOAD, id=oldest["id"])
    work()
    assert downloaded(ask, podcast) == ["Day 5", "Day 4", "Day 3", "Day 1"]


def test_a_download_plays_like_a_track(server, podcast, ask, user, sound):
    player = server.as_user(user)
    file_id = episodes(ask, podcast)["Day 5"]["mediaFile"][0]["id"]
    assert player.get(f"/mediaFile/{file_id}/download").body == sound
    playlist = player.get(f"/hls/{file_id}/stream_audio_0_copy.m3u8").body.decode()
    segment = next(line for line in playlist.splitlines() if line.startswith("seg_"))
    assert player.get(f"/hls/{file_id}/{segment}").body[:1] == b"G"
    image_id = ask(PODCAST, id=podcast)["images"][0]["id"]
    assert player.get(f"/images/{image_id}/download").body == picture_bytes()


def test_a_queue_downloads_what_it_is_about_to_play(podcast, ask):
    start = episodes(ask, podcast)["Day 3"]["id"]
    source = f"{{sourceType: PODCAST, sourceId: {podcast}, startId: {start}}}"
    queue = ask(f"mutation {{ createPlayQueue(input: {source}) {{ id playQueueItems {{ id }} }} }}")
    work()
    assert downloaded(ask, podcast) == ["Day 5", "Day 4", "Day 3", "Day 2"]
    beat = """mutation($id: ID!, $entry: ID!) {
        updatePlayQueue(id: $id, playQueueItemId: $entry, progressInMilliseconds: 5) { id } }"""
    ask(beat, id=queue["id"], entry=queue["playQueueItems"][3]["id"])
    work()
    assert len(downloaded(ask, podcast)) == 5
    File.objects.update(added_at=timezone.now() - timedelta(days=31))
    expire_downloads()
    assert downloaded(ask, podcast) == ["Day 2"]


def test_a_shared_library_appears_over_dlna(podcast):
    share_over_dlna(Library.objects.get(), True)
    assert Direct().outline("Podcasts", "Podcasts") == [("Talk", ["Day 5", "Day 4", "Day 3"])]


def test_a_refresh_is_conditional_and_keeps_ids(podcast, host, ask):
    before = episodes(ask, podcast)
    validators = {"ETag": '"v2"', "Last-Modified": "Mon, 06 May 2024 08:00:00 GMT"}
    changed = rss(item(6), item(5, title="Five", url="/moved.mp3"), title="Chat", more=COVER)
    host.routes["/feed"] = Answer(changed.encode(), headers=validators)
    sweep.request_periodic()
    work()
    after = episodes(ask, podcast)
    assert list(after) == ["Day 6", "Five", "Day 4", "Day 3", "Day 2", "Day 1"]
    assert after["Five"]["id"] == before["Day 5"]["id"]
    assert after["Day 6"]["downloaded"]
    assert after["Day 6"]["podcast"] == {"title": "Chat"}
    host.routes["/feed"], revision = Answer(status=304), Library.objects.get().revision
    refresh(ask)
    asked = host.seen[-1].headers
    assert [asked["if-none-match"], asked["if-modified-since"]] == list(validators.values())
    assert (host.count("/cover.jpg"), host.count("/moved.mp3")) == (1, 0)
    assert Library.objects.get().revision == revision


BROKEN = {
    "server error": (Answer(status=500), "500"),
    "a page": ("<html>Moved</html>", "no RSS"),
    "too large": (rss(*map(item, range(1, 29))), "larger than"),
}


@pytest.mark.parametrize(("answer", "cause"), BROKEN.values(), ids=BROKEN)
def test_a_broken_feed_keeps_its_episodes(podcast, host, ask, monkeypatch, answer, cause):
    monkeypatch.setattr(feeds, "MAX_FEED_BYTES", 4096)
    before, working = episodes(ask, podcast), host.routes["/feed"]
    host.routes["/feed"] = answer
    assert refresh(ask) == []
    assert cause in ask(PODCAST, id=podcast)["error"]
    assert cause in json.loads(run("podcast", "list", "--json"))["error"]
    assert episodes(ask, podcast) == before
    host.routes["/feed"] = working
    run("podcast", "refresh")
    assert ask(PODCAST, id=podcast)["error"] is None


def test_only_admins_add_and_only_real_feeds(host, ask, owner, tmp_path):
    assert ask.error(SUBSCRIBE, url=host.url("/feed"))[0] == "FORBIDDEN"
    assert host.seen == []
    (tmp_path / "feed.xml").write_text(rss(item(1)))
    for url in ((tmp_path / "feed.xml").as_uri(), "feed", host.url("/cover.jpg")):
        assert owner.error(SUBSCRIBE, url=url)[0] == "BAD_REQUEST"
    assert not Library.objects.exists()


def test_credentials_are_sent_and_never_shown(host, owner):
    found = owner(SUBSCRIBE, url=host.url("/feed?key=s3cret", "ann:s3cret"))
    host.routes["/5.mp3"] = Answer(status=404)
    work()
    assert all("authorization" in seen.headers for seen in host.seen)
    host.routes["/feed"] = Answer(status=403)
    refresh(owner)
    shown = [found, owner(PODCAST, id=found["id"]), episodes(owner, found["id"])]
    assert "s3cret" not in repr(shown) + run("podcast", "list")


def test_a_public_feed_cannot_lead_to_a_private_address(host, owner, monkeypatch):
    pretend_public(monkeypatch)
    cover = host.url("/cover.jpg")
    feed = rss(
        item(1, url=host.url("/1.mp3")),
        item(2, url="/detour.mp3"),
        more=f'<itunes:image href="{cover}"/>',
    )
    routes = {"/feed": feed, "*": redirect(host.url("/2.mp3"))}
    with WebStandIn(routes, PUBLIC_HOST) as public:
        podcast = owner(SUBSCRIBE, url=public.url("/feed"))["id"]
        assert work() == []
    assert host.seen == []
    assert all("private" in row["downloadError"] for row in episodes(owner, podcast).values())


def test_only_an_outage_is_tried_again(host, owner, data_dir, sound):
    host.routes |= {"/5.mp3": "<html>Pay first</html>", "/4.mp3": Answer(status=404)}
    host.routes["/3.mp3"] = Answer(status=503)
    podcast = owner(SUBSCRIBE, url=host.url("/feed"))["id"]
    assert len(work()) == 1
    assert "no audio" in episodes(owner, podcast)["Day 5"]["downloadError"]
    assert not list((data_dir / "podcasts").iterdir())
    host.routes["/3.mp3"] = sound
    Job.objects.update(not_before=None)
    refresh(owner)
    assert (downloaded(owner, podcast), host.count("/4.mp3")) == (["Day 3"], 1)
    host.routes["/feed"] = rss(item(4, url="/mended.mp3"))
    refresh(owner)
    assert downloaded(owner, podcast) == ["Day 4", "Day 3"]


def test_each_user_has_an_order(podcast, ask, owner):
    change = "mutation($id: ID!) { setPodcastEpisodeOrder(podcastId: $id, order: ASCENDING) }"
    assert ask(change, id=podcast)
    assert ask(PODCAST, id=podcast)["episodeOrder"] == "ASCENDING"
    assert [next(iter(episodes(who, podcast))) for who in (ask, owner)] == ["Day 1", "Day 5"]


def test_a_library_that_was_not_granted_stays_unseen(podcast, ask):
    oldest = episodes(ask, podcast)["Day 1"]["id"]
    Library.objects.update(visible_to_all=False)
    assert (ask(PODCAST, id=podcast), episodes(ask, podcast)) == (None, {})
    assert not ask(DOWNLOAD, id=oldest)
    assert not todo.pending_jobs().filter(stage="podcast_download").exists()


def test_downloads_expire_unless_someone_is_in_the_middle(podcast, ask, user, data_dir):
    ids = {title: row["id"] for title, row in episodes(ask, podcast).items()}
    for title, watched in (("Day 5", False), ("Day 4", False), ("Day 4", True)):
        WatchStatus.objects.create(user=user, item_id=ids[title], watched=watched, progress_ms=900)
    File.objects.update(added_at=timezone.now() - timedelta(days=29))
    assert expire_downloads() == []
    File.objects.update(added_at=timezone.now() - timedelta(days=31))
    (data_dir / "podcasts/.abandoned.mp3").touch()
    os.utime(data_dir / "podcasts/.abandoned.mp3", (0, 0))
    run("clean_cache", "--dry-run")
    assert len(downloaded(ask, podcast)) == 3
    run("clean_cache")
    refresh(ask)
    assert downloaded(ask, podcast) == ["Day 5"]
    [left] = (data_dir / "podcasts").rglob("*.mp3")
    assert WatchStatus.objects.count() == 3
    left.unlink()
    expire_downloads()
    assert downloaded(ask, podcast) == []


@pytest.mark.parametrize("how", ["unsubscribing", "removing the library"])
def test_history_outlasts(how, podcast, host, ask, owner, user):
    before = {title: row["id"] for title, row in episodes(ask, podcast).items()}
    WatchStatus.objects.create(user=user, item_id=before["Day 5"], watched=True)
    if how == "unsubscribing":
        assert owner("mutation($id: ID!) { unsubscribePodcast(id: $id) }", id=podcast)
        assert not ask(PODCAST, id=podcast)["active"]
    else:
        remove_library(Library.objects.get())
    refresh(ask)
    assert (ask("{ podcasts { totalElements } }"), host.count("/feed")) == ({"totalElements": 0}, 1)
    assert not File.objects.exists()
    host.routes["/old"] = redirect("/feed", 301)
    assert owner(SUBSCRIBE, url=host.url("/old"))["id"] == podcast
    work()
    assert {title: row["id"] for title, row in episodes(ask, podcast).items()} == before
    assert downloaded(ask, podcast) == ["Day 5", "Day 4", "Day 3"]
    assert WatchStatus.objects.count() == 1


def test_scans_leave_podcasts_alone(podcast, ask, owner, tmp_path):
    before = episodes(ask, podcast)
    write_audio(tmp_path / "Band/Album/1.mp3")
    scan(tmp_path, "music")
    owner("mutation { scanLibraries }")
    run_jobs("walk", "read", "register", "sidecars", "tidy")
    assert episodes(ask, podcast) == before
    assert Item.objects.filter(library__type="podcast").count() == 6


def test_the_directory(ask, monkeypatch):
    search = """query($term: String!) {
        searchPodcastDirectory(term: $term) { name author feedUrl artworkUrl } }"""
    found = {"collectionName": "Talk", "artistName": "Ann", "feedUrl": "https://x.test/feed"}
    results = [found | {"artworkUrl600": "https://x.test/c.jpg"}, {"collectionName": "No feed"}]
    with WebStandIn({"/search": {"results": results}}) as web:
        monkeypatch.setenv("ISTER_PODCAST_DIRECTORY_URL", web.url())
        monkeypatch.setenv("ISTER_OFFLINE", "1")
        assert "offline" in ask.error(search, term="a")[1]
        monkeypatch.setenv("ISTER_OFFLINE", "0")
        for _ in range(2):
            [result] = ask(search, term="tälk & more")
        assert list(result.values()) == [*found.values(), "https://x.test/c.jpg"]
        assert [(s.query["term"], s.query["media"]) for s in web.seen] == [
            ("tälk & more", "podcast")
        ]
        web.routes["/search"] = "<html>"
        causes = [ask.error(search, term=str(n))[1] for n in range(20)]
        assert "directory failed" in causes[0]
        assert "too often" in causes[-1]
    directory.recent_searches.clear()


def test_expiry_deletes_only_what_a_download_can_have_left(db, data_dir):
    ours = [".0a1b.mp3", "7/été-2-12.mp3"]
    for name in (*ours, "Talk/day-1.mp3", "2020/Day 1.mp3", "notes.txt"):
        os.utime(write_bytes(data_dir / "podcasts" / name, b"x"), (0, 0))
    assert expire_downloads() == ours
