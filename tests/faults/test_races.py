"""What happens between two steps of a scan: another walk, a disk that leaves, a clock jump."""

import os
import shutil
from datetime import timedelta

import pytest
from django.utils import timezone

from ister.catalog.models import File, Item, Rating, Stream
from ister.jobs import todo
from ister.jobs.decoders import Outcome
from ister.jobs.models import Job
from ister.jobs.runner import take_turn
from ister.jobs.stage import Lane, RetryLater, Scope, Stage, stages
from ister.storage.local import LocalStorage
from scanning import report, watch
from scanning.models import FullWalk
from scanning.scans import request_scan
from scanning.walk.change_writer import ChangeWriter
from tests.support.catalog import files, run_jobs, scan
from tests.support.media import write_audio, write_video

pytestmark = pytest.mark.django_db
SCAN = [name for name, stage in stages().items() if stage.lane is Lane.SCAN]


def states():
    return sorted(File.objects.values_list("directory__location", "path", "state"))


def present(*paths):
    return sorted((str(path.parent), path.name, "ok") for path in paths)


def once_before(monkeypatch, owner, name, event, when=lambda *arguments: True):
    original = getattr(owner, name)

    def interrupted(*arguments):
        if when(*arguments):
            monkeypatch.setattr(owner, name, original)
            event()
        return original(*arguments)

    monkeypatch.setattr(owner, name, interrupted)


def walk(directory):
    request_scan(directory)
    take_turn(Job.objects.get(stage="walk", directory=directory).pk)


@pytest.fixture
def disks(tmp_path):
    """Three directories of one library, each with a film named after it."""
    films = [write_video(tmp_path / n / f"{n}.mkv", seconds=s) for s, n in enumerate("abc", 1)]
    return films, [scan(film.parent, "movie", "Films") for film in films]


def test_a_walk_does_not_mark_missing_what_another_has_just_found(disks, tmp_path, monkeypatch):
    films, (a, b, _) = disks
    moved = write_video(tmp_path / "a/Up.mkv", seconds=4)
    scan(tmp_path / "a", "movie")
    moved = moved.rename(tmp_path / "b/Up.mkv")
    once_before(monkeypatch, ChangeWriter, "close", lambda: walk(b))
    walk(a)
    run_jobs(*SCAN)
    assert states() == present(*films, moved)


def test_two_walks_do_not_take_the_same_row(disks, tmp_path, monkeypatch):
    films, (_, b, c) = disks
    copies = [tmp_path / "b/a.mkv", tmp_path / "c/a.mkv"]
    for copy in copies:
        copy.hardlink_to(films[0])  # Each looks like the file itself, renamed.
    films[0].unlink()
    once_before(
        monkeypatch, ChangeWriter, "_commit", lambda: walk(c), lambda *given: len(given) > 1
    )
    walk(b)
    run_jobs(*SCAN)
    assert states() == present(*films[1:], *copies)


def test_a_file_whose_copy_took_its_row_during_an_outage_returns(disks, tmp_path):
    films, (a, b, _) = disks
    copy = tmp_path / "b/a.mkv"
    shutil.copy2(films[0], copy)
    away = films[0].parent.rename(tmp_path / "away")
    walk(b)
    away.rename(films[0].parent)
    walk(a)
    run_jobs(*SCAN)
    assert states() == present(*films, copy)


def test_a_disk_that_leaves_during_the_walk_is_reported_once(tmp_path, monkeypatch):
    root = tmp_path / "films"
    for name in "abc":
        write_video(root / name / f"{name}.mkv")
    directory = scan(root, "movie")
    leave = lambda: root.rename(tmp_path / "away")  # noqa: E731
    once_before(monkeypatch, LocalStorage, "list", leave, lambda _, folder: folder == "b")
    scan(root, "movie")
    assert [place for place, _ in report.unavailable_folders([directory])] == [str(root)]
    assert {row["state"] for row in files().values()} == {"ok"}


def test_a_disk_that_leaves_before_the_reading_fails_no_file(tmp_path):
    root = tmp_path / "films"
    film = write_video(root / "Up.mkv")
    directory = scan(root, "movie")
    film.rename(root / "Up (2009).webm")  # With another extension, it has to be read again.
    walk(directory)
    root.rename(tmp_path / "away")
    assert run_jobs(*SCAN) == []
    assert (File.objects.get().state, Item.objects.get().visible) == ("ok", True)
    assert report.unavailable_folders([directory])


def test_a_file_that_goes_before_the_reading_is_missing_and_holds_up_no_other(tmp_path):
    directory = scan(write_video(tmp_path / "Old.mkv").parent, "movie")
    gone, _ = write_video(tmp_path / "Gone.mkv"), write_video(tmp_path / "New.mkv", seconds=2)
    walk(directory)
    gone.unlink()
    run_jobs(*SCAN)
    assert files()["Gone.mkv"]["state"] == "missing" and files()["New.mkv"]["item_id"]


def test_a_file_that_is_unreadable_for_a_while_loses_nothing(tmp_path, user, monkeypatch):
    song = write_audio(tmp_path / "Ann/Single/1.mp3", title="Tide", artist="Ann", album="Single")
    write_audio(tmp_path / "Ann/Album/4.flac", title="Tide", artist="Ann", album="Album")
    scan(tmp_path, "music")
    rated = Rating.objects.create(user=user, item=Item.objects.get(parent__name="Single"), value=8)
    streams = list(Stream.objects.order_by("pk").values())
    song.rename(song.with_name("01.m4a"))
    with monkeypatch.context() as patch:
        patch.setattr("ister.jobs.run.Run.decode", refuse_all)
        scan(tmp_path, "music")
    assert files()["Ann/Single/01.m4a"]["state"] == "failed"
    scan(tmp_path, "music")
    assert Rating.objects.get().item_id == rated.item_id
    assert list(Stream.objects.order_by("pk").values()) == streams


def refuse_all(run, function, inputs, **options):
    return (Outcome(task, None, PermissionError(13, "Permission denied")) for task in inputs)


def test_a_date_that_no_column_holds_stops_no_scan(tmp_path):
    film = write_video(tmp_path / "Up.mkv")
    os.utime(film, (0, 14_000_000_000))  # In the year 2413.
    if film.stat().st_mtime_ns < 2**63:
        pytest.skip("this file system keeps no such date")
    scan(tmp_path, "movie")
    first = list(File.objects.values())
    write_video(tmp_path / "Heat.mkv")
    scan(tmp_path, "movie")
    assert first[0]["state"] == "ok" and list(File.objects.filter(path="Up.mkv").values()) == first


@pytest.mark.parametrize("ending", ["given up", "cancelled"])
def test_the_poll_goes_on_after_a_walk_that_never_finished(tmp_path, monkeypatch, ending):
    monkeypatch.setattr(watch, "is_on_network", lambda path: True)
    directory = scan(write_video(tmp_path / "Up.mkv").parent, "movie")
    long_ago = timezone.now() - timedelta(hours=1)
    FullWalk.objects.update(finished_at=long_ago)
    request_scan(directory)
    todo.cancel([directory.pk])
    Job.objects.update(given_up=ending == "given up")
    watch.Watcher().tend()
    assert not todo.pending_jobs().filter(stage="walk").exists()
    Job.objects.update(finished_at=long_ago)
    watch.Watcher().tend()
    assert todo.pending_jobs().filter(stage="walk").exists()


def test_a_clock_that_is_set_back_does_not_prolong_a_wait(monkeypatch):
    def wait(run):
        raise RetryLater(60)

    monkeypatch.setitem(stages(), "wait", Stage("wait", wait, Lane.UPKEEP, Scope.CLUSTER))
    job = todo.request("wait")
    take_turn(job.pk)
    assert not todo.due_jobs().exists()
    earlier = timezone.now() - timedelta(days=400)
    monkeypatch.setattr(timezone, "now", lambda: earlier)
    assert todo.due_jobs().exists()
    take_turn(job.pk)
    assert not todo.due_jobs().exists()
