"""Editing, matching, artwork, marks, progress and podcasts, through their forms."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from ister.catalog.models import Metadata, PlayQueue, Segment, WatchStatus
from ister.catalog.queries.pictures import shown_images
from ister.console import lineup
from ister.jobs.models import Job
from tests.console.conftest import item
from tests.metadata.conftest import providers  # noqa: F401
from tests.podcasts import feeds
from tests.support.catalog import run_jobs, scan
from tests.support.media import picture_bytes, write_audio, write_bytes, write_sfo, write_video
from tests.support.stand_ins import Answer, WebStandIn


def test_only_edited_fields_become_the_admins(owner, films):
    film = item(title="Salt")
    Metadata.objects.create(item=film, origin=3, source="TMDB", description="One.\nTwo.")
    owner.open(f"/items/{film.pk}/edit")
    assert "must be like 1999" in owner.press("Save", title="Pepper", released="soon")
    assert "Pepper" in owner.press("Save", released="", description="One.\r\nTwo.")
    manual = Metadata.objects.get(origin=0)
    assert (manual.title, manual.description) == ("Pepper", None)
    owner.open(f"/items/{film.pk}/edit")
    owner.press("Save", title="")
    assert item(pk=film.pk).title == "Salt"


def test_an_unmatched_film_gets_its_match_and_a_cover(providers, owner, films):  # noqa: F811
    providers.film(7, "Salt Flats", 1994)
    providers.routes["/3/movie/7/images"] = {"posters": [{"file_path": "/other.jpg"}]}
    run_jobs("metadata")
    film = item(title="Salt")
    assert 'Nothing is called "Salt"' in owner.open("/problems/unmatched")
    assert "Salt Flats (1994)" in owner.open(f"/items/{film.pk}/match/candidates?q=salt")
    owner.open(f"/items/{film.pk}/match")
    assert "About Salt Flats. From TMDB" in owner.press("Use this id", external_id="7")
    owner.open(f"/items/{film.pk}/artwork/cover/offers")
    [preview], [url] = owner.page.xpath("//img/@src"), owner.page.xpath("//button/@value")
    assert owner.client.get(preview).content == providers.image
    assert owner.client.get(preview.replace("/preview", "x/preview")).status_code == 404
    owner.open(f"/items/{film.pk}/artwork/cover")
    owner.press("Upload", fetch=url)
    assert shown_images().filter(item=film).first().source_uri == url


def test_an_uploaded_cover_is_checked_and_can_be_undone(owner, films):
    film = item(title="Salt")
    owner.open(f"/items/{film.pk}/artwork/cover")
    owner.press("Upload", picture=SimpleUploadedFile("a.jpg", b"no picture"))
    assert owner.page.xpath("//*[@class='callout error']") and film.images.count() == 1
    owner.press("Upload", picture=SimpleUploadedFile("a.jpg", picture_bytes(color="red")))
    assert shown_images().filter(item=film).first().source == "USER"
    owner.press("Let Ister choose")
    assert shown_images().filter(item=film).first().source == "LOCAL_FILE"


MARKS = {
    "seconds": ("1", "2,5", (1000, 2500)),
    "clock": ("0:00", "0:00:06.25", (0, 6250)),
    "no time": ("early", "3", "such as 1:35"),
    "one of two": ("1", "", "Give both times"),
    "backwards": ("3", "1", "end after it starts"),
    "into the outro": ("3", "1:00", "The outro starts at 0:07.001"),
    "a point for a colon": ("1.05", "1.45", "type 1:05"),
    "no such second": ("0:01", "1:75", "under 60"),
}


def test_marks_are_set_by_hand_and_leave_detected_ones_alone(owner, shows):
    link = item(kind="episode", number=1).links.get()
    Segment.objects.create(item=link.item, file=link.file, type="outro", start_ms=7001, end_ms=8000)
    for rule, (start, end, expected) in MARKS.items():
        owner.open(f"/marks/{link.pk}")
        text = owner.press("Save", **{"intro-start": start, "intro-end": end})
        if isinstance(expected, str):
            assert expected in text and owner.value("intro-start") == start, rule
        else:
            manual = Segment.objects.filter(manual=True).values_list("start_ms", "end_ms")
            assert list(manual) == [expected] and "by hand" in text, rule
    owner.open(f"/marks/{link.pk}")
    owner.press("Detect again")
    assert not Segment.objects.filter(manual=True).exists()


def test_marks_count_from_the_start_of_their_episode(owner, shows):
    link = item(kind="episode", number=3).links.get()
    owner.open(f"/marks/{link.pk}")
    assert "The episode ends at 0:0" in owner.press("Save", **{"intro-start": 1, "intro-end": 6})
    assert "Intro 0:01–0:03" in owner.press("Save", **{"intro-end": "0:03"})
    assert Segment.objects.get().start_ms == link.start_ms + 1000
    owner.open(f"/marks/{link.pk}")
    assert owner.value("intro-start") == "0:01"


def test_the_cut_between_two_episodes_of_a_file_is_moved_by_hand(owner, shows):
    before, link = (item(kind="episode", number=n).links.get() for n in (2, 3))
    owner.open(f"/marks/{before.pk}")
    assert not owner.page.xpath("//*[@name='episode-start']")
    owner.open(f"/marks/{link.pk}")
    assert "before its own end" in owner.press("Save", **{"episode-start": "1:00"})
    assert "Saved the times" in owner.press("Save", **{"episode-start": "0:02,5"})
    slices = link.file.links.order_by("start_ms").values_list("start_ms", "duration_ms")
    assert list(slices) == [(0, 2500), (2500, link.file.duration_ms - 2500)]


def test_progress_is_kept_in_one_queue_and_the_show_goes_on(owner, shows):
    first, second = (item(kind="episode", number=n) for n in (1, 2))
    owner.open(f"/items/{item(kind='show').pk}/play")
    assert owner.path == f"/items/{first.pk}/play"
    sent = {"csrfmiddlewaretoken": owner.client.cookies["csrftoken"].value}
    sent |= owner.client.post(f"/items/{first.pk}/progress", sent | {"position_ms": 7900}).json()
    owner.client.post(f"/items/{second.pk}/progress", sent | {"position_ms": 10})
    assert PlayQueue.objects.get().current.item == second
    assert "Continue Episode 2" in owner.open("/")
    WatchStatus.objects.update(watched=False, progress_ms=5000)
    assert "Goes on from 0:05" in owner.open(f"/items/{item(kind='show').pk}/play")


@pytest.fixture
def host():
    with WebStandIn({"/feed": feeds.rss(feeds.item(1)), "*": Answer(status=404)}) as web:
        yield web


def test_a_podcast_is_found_and_subscribed_to(providers, owner, host, monkeypatch):  # noqa: F811
    monkeypatch.setenv("ISTER_PODCAST_DIRECTORY_URL", host.url())
    host.routes["/search"] = {"results": [{"collectionName": "Talk", "feedUrl": host.url("/feed")}]}
    owner.open("/podcasts")
    assert "Cannot fetch" in owner.press("Subscribe", url=host.url("/no", "ann:hunter2"))
    assert "hunter2" not in owner.html
    owner.open("/podcasts?q=talk")
    assert "Day 1 1 May 2024 · 10 min On its way" in owner.press("Subscribe")
    Job.objects.all().delete()
    owner.open(owner.path)
    assert "is being fetched" in owner.press("Fetch")
    del host.routes["/feed"]
    owner.open("/podcasts")
    owner.press("Read the feeds")
    run_jobs("podcast_feeds")
    assert "404" in owner.open("/problems") and "404" in owner.open("/podcasts")
    assert "Talk Unsubscribed" in owner.press("Unsubscribe")
    page = f"/items/{item(title='Talk').pk}"
    for path in ("/", "/search?q=talk", page):
        assert "Unsubscribed" in owner.open(path) and "404" not in owner.open(path)
    assert "No subscriptions yet" in owner.press("Remove")
    for path in ("/", "/search?q=tal", page):
        assert "Talk" not in owner.open(path)
    host.routes["/feed"] = feeds.rss(feeds.item(1)).encode()
    owner.open("/podcasts")
    assert "Day 1" in owner.press("Subscribe", url=host.url("/feed")) and owner.path == page


def test_a_shuffle_of_a_long_podcast_has_a_fetched_episode(owner, host, tmp_path, monkeypatch):
    monkeypatch.setattr(lineup, "MAX_ENTRIES", 1)
    write_audio(tmp_path / "28.mp3")
    host.routes["/28.mp3"] = (tmp_path / "28.mp3").read_bytes()
    host.routes["/feed"] = feeds.rss(*map(feeds.item, range(1, 29)))
    owner.open("/podcasts")
    owner.press("Subscribe", url=host.url("/feed"))
    run_jobs("podcast_download")
    for _ in range(5):
        queue = owner.client.get(f"{owner.path}/play?as=shuffle").json()
        assert ([entry["title"] for entry in queue["entries"]], queue["index"]) == (["Day 28"], 0)


def test_a_shuffle_of_a_long_podcast_has_all_fetched_episodes(owner, host, tmp_path, monkeypatch):
    monkeypatch.setattr(lineup, "MAX_ENTRIES", 3)
    sound = write_audio(tmp_path / "sound.mp3").read_bytes()
    host.routes.update({f"/{day}.mp3": sound for day in (26, 27, 28)})
    host.routes["/feed"] = feeds.rss(*map(feeds.item, range(1, 29)))
    owner.open("/podcasts")
    owner.press("Subscribe", url=host.url("/feed"))
    run_jobs("podcast_download")
    entries = owner.client.get(f"{owner.path}/play?as=shuffle").json()["entries"]
    assert {entry["title"] for entry in entries} == {"Day 26", "Day 27", "Day 28"}


def test_a_game_in_a_folder_shows_its_whole_size_and_no_marker_to_download(owner, tmp_path):
    write_sfo(tmp_path / "ps3/Racer/PS3_GAME/PARAM.SFO", title="Racer")
    write_bytes(tmp_path / "ps3/Racer/PS3_GAME/USRDIR/EBOOT.BIN", bytes(2**20))
    scan(tmp_path, "game")
    text = owner.open(f"/items/{item(kind='game').pk}")
    assert "1.0 MB · 2 files" in text and "Download" not in text


def test_a_dated_episode_is_listed_by_its_date_and_not_by_a_number(owner, tmp_path):
    for name in ("News 2024-03-04", "News 2024-03-05 Floods"):
        write_video(tmp_path / f"News/{name}.mkv")
    scan(tmp_path, "show")
    owner.open(f"/items/{item(kind='season').pk}")
    assert owner.page.xpath("//main//ol//strong/text()") == ["2024-03-04", "2024-03-05 · Floods"]
    text = owner.open(f"/items/{item(title='Floods').pk}")
    assert "2024-03-05" in text and "E305" not in text
