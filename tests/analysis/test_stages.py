"""The stages, from a scan to the catalog."""

import psutil
import pytest
from blurhash import decode
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image as Pixels

from ister.catalog.kinds import Origin
from ister.catalog.models import Image, Stream
from ister.catalog.queries.pictures import shown_images
from ister.catalog.sources import source_of_image, source_of_text
from ister.errors import IsterError
from ister.jobs import todo
from ister.jobs.run import Run
from ister.jobs.runner import Turn, take_turn
from scanning.analysis import sweeps
from scanning.analysis.frame_sweeps import stills
from tests.analysis.bad_sources import Endless, replace_source
from tests.support.catalog import files, run, scan
from tests.support.films import film, scene, subtitled
from tests.support.media import picture_bytes, write_audio, write_bytes, write_picture

pytestmark = pytest.mark.django_db
LETTERBOX = [0, 22, 320, 136]
RED, BLUE = (180, 30, 30), (30, 30, 180)
FILM = "Heat (1995)/Heat (1995).mkv"


def colour_of(image):
    with source_of_image(image).open() as stream:
        return pytest.approx(Pixels.open(stream).resize((1, 1)).getpixel((0, 0)), abs=8)


def hashed_colour(text):
    return pytest.approx(tuple(decode(text, 2, 2)[1][1]), abs=25)


def write_film(path, colour=RED):
    return write_bytes(path, film([scene(LETTERBOX, colour)] * 3))


def test_a_scan_is_followed_by_every_stage(tmp_path):
    write_film(tmp_path / FILM)
    write_picture(tmp_path / "Heat (1995)/fanart.jpg", color=BLUE)
    tracks = [("subrip", [(0, 900, b"Hello")]), ("subrip", [(0, 900, bytes(range(256)))])]
    write_bytes(tmp_path / "Ran (1985).mkv", subtitled(tracks))
    scan(tmp_path, "movie", quick=False)

    rows = files()
    assert (rows[FILM]["crop"], rows["Ran (1985).mkv"]["crop"]) == (LETTERBOX, [0, 0, 320, 180])
    artwork, still = shown_images().filter(item=rows[FILM]["item_id"])
    assert (artwork.origin, artwork.blurhash) == (
        Origin.SIDECAR,
        rows["Heat (1995)/fanart.jpg"]["blurhash"],
    )
    assert (colour_of(still), hashed_colour(still.blurhash)) == (RED, RED)
    good, bad = Stream.objects.filter(type="subtitle").order_by("index")
    with source_of_text(good).open() as text:
        assert text.read() == b"1\n00:00:00,000 --> 00:00:00,900\nHello\n\n"
    assert (good.extraction_failed, bad.extraction_failed, bad.text_path) == (False, True, None)
    for stage in ("crop", "stills", "subtitles", "blurhash"):
        assert f"{stage}: 0 analysed" in run("analyze", stage)


def test_each_episode_of_a_file_has_its_own_still(tmp_path):
    data = film([scene(level=RED)] * 4 + [scene(level=BLUE)] * 4)
    write_bytes(tmp_path / "Harbour/Season 1/s01e01-e02.mkv", data)
    scan(tmp_path, "show")
    run("analyze", "stills")
    assert [colour_of(still) for still in stills().order_by("item__number")] == [RED, BLUE]


def test_a_film_in_parts_has_one_still_and_keeps_one(tmp_path):
    for part, colour in ((1, RED), (2, BLUE)):
        write_film(tmp_path / f"Heat (1995)/Heat (1995) cd{part}.mkv", colour)
    scan(tmp_path, "movie", quick=False)
    (tmp_path / stills().get().file.path).unlink()
    scan(tmp_path, "movie", quick=False)
    assert stills().get() == shown_images().get()


def test_changed_bytes_are_analysed_again(tmp_path):
    write_film(tmp_path / FILM)
    scan(tmp_path, "movie", quick=False)
    write_bytes(tmp_path / FILM, film([scene(level=BLUE)]))
    scan(tmp_path, "movie", quick=False)
    still = stills().get()
    assert files()[FILM]["crop"] == [0, 0, 320, 180]
    assert (colour_of(still), hashed_colour(still.blurhash)) == (BLUE, BLUE)


def test_force_redoes_the_work_but_brings_back_no_deleted_still(tmp_path):
    write_film(tmp_path / FILM)
    scan(tmp_path, "movie", quick=False)
    Stream.objects.update(crop=[1, 1, 1, 1])
    stills().update(dismissed=True)
    for stage in ("crop", "stills"):
        assert f"{stage}: 1 analysed" in run("analyze", stage, "--force")
    assert files()[FILM]["crop"] == LETTERBOX
    assert not shown_images().exists()


@pytest.mark.parametrize("stage", ["crop", "subtitles"])
def test_more_files_take_no_more_queries(tmp_path, monkeypatch, stage):
    monkeypatch.setattr(sweeps, "COMMIT_EVERY_S", 600)
    monkeypatch.setattr("ister.jobs.run._REPORT_EVERY_S", 600)
    data, counts = subtitled([("subrip", [(0, 900, b"Hello")])]), []
    for years in (range(1), range(1, 2), range(2, 8)):  # The first run also makes the cache.
        for year in years:
            write_bytes(tmp_path / f"Ran (198{year}).mkv", data)
        scan(tmp_path, "movie")
        with CaptureQueriesContext(connection) as queries:
            assert f"{len(years)} analysed" in run("analyze", stage)
        counts.append(len(queries))
    assert counts[1] == counts[2]


def test_cancelling_ends_a_running_extraction_and_leaves_the_file_due(tmp_path, monkeypatch):
    write_bytes(tmp_path / "films/Ran (1985).mkv", subtitled([("subrip", [(0, 900, b"Hello")])]))
    directory, note, check = scan(tmp_path / "films", "movie"), tmp_path / "pid", Run.check

    def cancel_once_it_reads(self):
        if note.is_symlink():
            todo.cancel([directory.pk])
        check(self)

    replace_source(monkeypatch, sweeps, "Ran", Endless(note))
    monkeypatch.setattr(Run, "check", cancel_once_it_reads)
    assert take_turn(todo.request("subtitles", directory.pk).pk) is Turn.STOPPED
    assert not psutil.pid_exists(int(note.readlink().name))
    assert not todo.pending_jobs().filter(stage="subtitles").exists()
    monkeypatch.undo()
    assert "1 analysed" in run("analyze", "subtitles")
    assert Stream.objects.get(type="subtitle").text_path


def test_photos_and_covers_inside_files_are_hashed(tmp_path):
    write_picture(tmp_path / "photos/sea.png", color=BLUE)
    write_audio(tmp_path / "music/Ann/Hits/01 One.mp3", cover=picture_bytes(color=RED))
    scan(tmp_path / "photos", "folder", "Photos")
    scan(tmp_path / "music", "music", "Music")
    run("analyze", "blurhash", "--library", "Photos")
    assert hashed_colour(files()["sea.png"]["blurhash"]) == BLUE
    assert Image.objects.get().blurhash is None
    run("analyze", "blurhash")
    assert hashed_colour(Image.objects.get().blurhash) == RED


def test_a_stage_is_switched_per_library(tmp_path):
    write_film(tmp_path / FILM)
    scan(tmp_path, "movie", "Films")
    for stage in ("crop", "blurhash"):
        run("analyze", stage, "--library", "Films", "--off")
    scan(tmp_path, "movie", "Films", quick=False)
    assert "crop is off for Films" in run("analyze", "crop")
    assert (files()[FILM]["crop"], stills().get().blurhash) == (None, None)
    run("analyze", "crop", "--library", "Films", "--on")
    run("analyze", "crop")
    assert files()[FILM]["crop"] == LETTERBOX


MISTAKES = {
    "unknown stage": (["sharpen"], "segments, crop, stills"),
    "unknown library": (["crop", "--library", "Nope"], "No library is named"),
    "a switch without a library": (["crop", "--off"], "--library"),
}


@pytest.mark.parametrize(("arguments", "message"), MISTAKES.values(), ids=MISTAKES)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(IsterError, match=message):
        run("analyze", *arguments)
