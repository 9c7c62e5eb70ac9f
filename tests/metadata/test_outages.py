"""Providers that are slow, down, wrong or out of reach."""

import json
import threading
import time
from datetime import timedelta
from email.utils import formatdate

import pytest
from django.db import connection
from django.utils import timezone

from ister.catalog.kinds import Origin
from ister.catalog.models import Image, Item, Metadata
from ister.errors import IsterError
from ister.jobs.models import Job
from metadata import downloads, web
from metadata.doctor import check_metadata
from metadata.editing import unmatched
from metadata.models import Pace, WantedImage
from tests.api.conftest import Caller
from tests.metadata.providers import PICTURE
from tests.support.catalog import run, run_jobs
from tests.support.media import write_audio
from tests.support.stand_ins import Answer, WebStandIn

FAULTS = {
    "server error": (Answer(status=500), "answered 500"),
    "bad token": (Answer(json.dumps({"status_code": 7}).encode(), 401), "ISTER_TMDB_TOKEN"),
    "always busy": (Answer(status=503), "answered 503"),
    "a long pause": (Answer(status=429, headers={"Retry-After": "3600"}), r"wait 3\d{3} s"),
    "a login page": (Answer(b"<html>"), "no JSON"),
    "an empty object": ({}, "not as documented"),
}


def stored():
    fetched = Image.objects.exclude(origin=Origin.GUESS)  # A refresh also makes stills.
    return list(Metadata.objects.values()), list(fetched.values_list("pk", "path"))


@pytest.mark.parametrize(("answer", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_forced_refresh_in_an_outage_loses_nothing(providers, enrich, answer, cause):
    providers.film(1, "Heat", 1995)
    enrich("movie", "Heat.mkv")
    before, providers.routes = stored(), {"*": answer}
    with pytest.raises(IsterError, match=cause) as failure:
        run("refresh", "--force")
    assert stored() == before and "secret-token" not in str(failure.value)


def test_offline_nothing_is_asked_or_lost(providers, enrich, monkeypatch):
    providers.film(1, "Heat", 1995)
    enrich("movie", "Heat.mkv")
    before = stored()
    providers.seen.clear()
    monkeypatch.setenv("ISTER_OFFLINE", "1")
    with pytest.raises(IsterError, match="ISTER_OFFLINE"):
        run("refresh", "--force")
    assert enrich("movie", "Ronin.mkv") == providers.seen == []
    assert stored() == before


def test_one_provider_stops_no_other(providers, enrich, monkeypatch, tmp_path, admin):
    with WebStandIn() as stopped:
        monkeypatch.setenv("ISTER_MUSICBRAINZ_URL", stopped.url())
    write_audio(tmp_path / "music/Band/Record/01 Song.mp3")
    [error] = enrich("music")
    assert error.startswith("MusicBrainz failed") and providers.calls("/wd/")
    for _ in range(4):
        Job.objects.update(not_before=None)
        run_jobs("metadata")
    assert Caller(admin)("{ deadLetterCount }") == 1
    monkeypatch.setenv("ISTER_MUSICBRAINZ_URL", providers.url("/ws/2"))
    assert Caller(admin)("mutation { replayDeadLetters }") == 1
    assert run_jobs("metadata") == [] and providers.calls("/ws/2/release-group")
    assert Caller(admin)("{ deadLetterCount }") == 0
    assert [match.item.name for match in unmatched()] == ["Band", "Record"]


def test_a_silent_provider_is_asked_once(providers, enrich, monkeypatch):
    monkeypatch.setattr(web, "PATIENCE_S", 0.3)
    released = threading.Event()
    providers.routes["/3/search/movie"] = lambda seen: released.wait() and {}
    [error] = enrich("movie", "A.mkv", "B.mkv", "C.mkv")
    released.set()
    assert error.startswith("TMDB failed") and len(providers.calls()) == 1


def test_without_a_token_doctor_says_how_to_get_one(providers, enrich, monkeypatch):
    monkeypatch.delenv("ISTER_TMDB_TOKEN")
    assert enrich("movie", "Heat.mkv") == providers.seen == []
    assert any("themoviedb.org/settings/api" in finding.message for finding in check_metadata())


BAD_PICTURES = {
    "host is down": Answer(status=500),
    "no picture": b"<html>",
    "cut short": PICTURE[:200],
    "too large": PICTURE + bytes(5000),
}


@pytest.mark.parametrize("bad", BAD_PICTURES.values(), ids=BAD_PICTURES)
def test_a_failing_picture_costs_no_text(providers, enrich, monkeypatch, bad):
    monkeypatch.setattr(downloads, "MAX_PICTURE_BYTES", 4000)
    providers.film(1, "Heat", 1995)
    providers.image = bad
    enrich("movie", "Heat.mkv")
    assert Item.objects.get().year == 1995 and not Image.objects.exists()
    providers.image = PICTURE
    WantedImage.objects.update(due_at=timezone.now())
    run("refresh")
    assert Image.objects.count() == 1 and len(providers.calls()) == 2


def test_a_wiped_cache_is_filled_again(providers, enrich, data_dir):
    providers.film(1, "Heat", 1995)
    enrich("movie", "Heat.mkv")
    path = data_dir / "cache" / Image.objects.get().path
    path.unlink()
    run("refresh")
    assert path.read_bytes() == PICTURE


def test_retry_after_is_honoured(providers):
    times = []

    def busy_once(seen):
        times.append(time.monotonic())
        return {"ok": 1} if times[1:] else Answer(status=429, headers={"Retry-After": "1"})

    providers.routes["/a"] = busy_once
    assert web.Web().json(web.Service("A"), providers.url("/a")) == {"ok": 1}
    assert times[1] - times[0] >= 0.99
    assert 98 < web.retry_after_s(formatdate(time.time() + 100, usegmt=True)) <= 100
    assert web.retry_after_s("soon") is None


def test_workers_share_one_rate_limit(transactional_db, providers):
    providers.routes["/a"] = {}

    def work():
        for _ in range(3):
            web.Web().json(web.Service("A", 0.05), providers.url("/a"))
        connection.close()

    workers = [threading.Thread(target=work) for _ in range(3)]
    started = time.monotonic()
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert providers.count("/a") == 9 and time.monotonic() - started >= 8 * 0.049


def test_a_clock_that_was_set_back_silences_no_provider(providers):
    providers.routes["/a"] = {"ok": 1}
    Pace.objects.create(service="A", next_at=timezone.now() + timedelta(days=400))
    assert web.Web().json(web.Service("A"), providers.url("/a")) == {"ok": 1}


@pytest.mark.parametrize(("contact", "interval_s"), [("", 6.5), ("ann@ister.example", 0.35)])
def test_wikimedias_sites_share_a_pace_that_a_contact_quickens(
    providers, monkeypatch, contact, interval_s
):
    monkeypatch.setenv("ISTER_CONTACT", contact)
    providers.routes["/a"] = {"ok": 1}
    before = timezone.now()
    web.Web().json(web.wikimedia("Wikidata"), providers.url("/a"))
    pace = Pace.objects.get(service=web.wikimedia("Wikipedia").pace_name)
    asked_at = pace.next_at - timedelta(seconds=interval_s)
    assert before - timedelta(seconds=0.01) <= asked_at <= timezone.now()
