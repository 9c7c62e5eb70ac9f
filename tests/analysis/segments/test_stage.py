"""Detection on scanned files, through the job runner and its decoder processes."""

import os
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from ister.catalog.models import Directory, File, Item, Node
from ister.errors import IsterError
from ister.jobs import todo
from ister.jobs.runner import Turn, take_turn
from ister.jobs.stage import stages
from scanning.analysis.segments import batches
from scanning.models import SeasonClaim, StoredFingerprint
from tests.analysis.bad_sources import Deadly, Faulty, replace_source
from tests.analysis.segments.sounds import episode_sound, sound, write_episode
from tests.support.catalog import files, run, run_jobs, scan
from tests.support.media import write_video

pytestmark = pytest.mark.django_db
INTRO, OUTRO = sound(1, 12), sound(2, 15)


def samples(number):
    return episode_sound(number, 80, (3 * number, INTRO), (65, OUTRO))


def expected(number, offset=0):
    spans = {"intro": (3 * number, 3 * number + 12), "outro": (65, 80)}
    return {
        (number, kind): pytest.approx((start + offset, end + offset), abs=0.5)
        for kind, (start, end) in spans.items()
    }


def path_of(root, name):
    return root / "Harbour (2020)" / "Season 01" / f"{name}.mkv"


def add(root, *numbers, **options):
    for number in numbers:
        write_episode(path_of(root, f"s01e0{number}"), samples(number), **options)
    return scan(root, "show", "Shows")


def detect():
    assert run_jobs("segments") == []
    return {
        (mark["episode"], mark["type"]): (mark["start_ms"] / 1000, mark["end_ms"] / 1000)
        for row in files("--state", "ok").values()
        for mark in row["segments"]
    }


def file_id(number):
    return File.objects.get(path__contains=f"s01e0{number}", state="ok").pk


def blank_out(path):
    """Make a file undecodable, unseen by the scan."""
    before = path.stat()
    path.write_bytes(bytes(before.st_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_growing_season_reopens_empty_results_from_stored_sound_alone(tmp_path):
    add(tmp_path, 1)
    assert detect() == {}
    marks = expected(1)
    for number in (2, 3):
        blank_out(path_of(tmp_path, f"s01e0{number - 1}"))
        add(tmp_path, number)
        marks |= expected(number)
        assert detect() == marks


def test_a_season_pairs_across_nodes(tmp_path):
    first = add(tmp_path / "one", 1)
    detect()
    Directory.objects.filter(pk=first.pk).update(node=Node.objects.create(name="elsewhere"))
    path_of(tmp_path / "one", "s01e01").unlink()
    add(tmp_path / "two", 2)
    assert detect() == expected(1) | expected(2)


def test_each_slice_of_a_file_gets_its_own_marks(tmp_path):
    write_episode(path_of(tmp_path, "s01e01-e02"), np.concatenate([samples(1), samples(2)]))
    add(tmp_path, 3)
    assert detect() == expected(1) | expected(2, offset=80) | expected(3)


def test_named_chapters_need_no_decoding(tmp_path):
    add(tmp_path, 1, chapters=[(0, "Intro"), (20, "Opening"), (35, "Story"), (60, "Credits")])
    assert detect() == {(1, "intro"): (20, 35), (1, "outro"): (60, 80)}
    assert not StoredFingerprint.objects.exists()


def test_a_chapter_named_intro_counts_only_where_the_theme_is_heard(tmp_path):
    add(tmp_path, 4, chapters=[(0, "Intro"), (12, "Story")])
    add(tmp_path, 5, chapters=[(0, "Scene"), (15, "Intro"), (27.5, "Story")])
    assert detect() == expected(4) | expected(5) | {(5, "intro"): (15, 27.5)}


def test_an_admins_word_survives_detection_and_a_new_file_until_it_is_reset(tmp_path):
    add(tmp_path, 1, 2)
    detect()
    run("marks", "set", file_id(1), "intro", "1", "0:20,5")
    run("marks", "remove", file_id(2), "outro")
    wanted = expected(1) | expected(2) | {(1, "intro"): (1, 20.5)}
    del wanted[2, "outro"]
    run("analyze", "segments", "--force")
    assert detect() == wanted
    path_of(tmp_path, "s01e02").unlink()
    write_episode(path_of(tmp_path, "s01e02 remastered"), samples(2) / 2)
    add(tmp_path)
    assert detect() == wanted
    run("marks", "reset", file_id(2), "outro")
    assert detect() == wanted | expected(2)


def test_a_discs_logo_is_not_reported_as_left_to_analyse(tmp_path):
    for number, seconds in enumerate((1, 3, 3)):
        write_video(tmp_path / f"Show.S01E01-E02/BDMV/STREAM/{number:05}.m2ts", seconds=seconds)
    scan(tmp_path, "show")
    assert run("analyze", "segments").endswith("0 done before, 0 left.\n")


def test_a_show_that_is_switched_off_keeps_only_manual_marks(tmp_path):
    add(tmp_path, 1, 2)
    detect()
    run("marks", "set", file_id(1), "intro", "1", "20")
    run("marks", "off", "harbour")
    add(tmp_path, 3)
    assert detect() == {(1, "intro"): (1, 20)}
    run("marks", "on", "harbour")
    assert detect() == expected(1) | expected(2) | expected(3) | {(1, "intro"): (1, 20)}


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [("9", "3", "end after"), ("0", "99", "ends at"), ("x", "3", "no time")],
)
def test_an_impossible_mark_is_refused(tmp_path, start, end, cause):
    add(tmp_path, 1)
    with pytest.raises(IsterError, match=cause):
        run("marks", "set", file_id(1), "intro", start, end)


def test_an_upload_holds_detection_back(tmp_path):
    directory = add(tmp_path, 1, 2)
    todo.hold(directory.pk, "upload", timedelta(minutes=5))
    assert "upload" in run_jobs("segments")[0].error
    assert not File.objects.filter(segments_version__gt=0).exists()
    todo.release_hold("upload")
    assert detect() == expected(1) | expected(2)


def test_turns_without_any_time_still_reach_the_same_marks(tmp_path, monkeypatch):
    monkeypatch.setitem(stages(), "segments", replace(stages()["segments"], chunk_s=0))
    job = todo.request("segments", add(tmp_path, 1, 2).pk, nudge=False)
    assert take_turn(job.pk) is Turn.MORE
    assert {stored.finished for stored in StoredFingerprint.objects.all()} == {False}
    assert detect() == expected(1) | expected(2)


def test_a_claimed_season_waits_until_its_holders_lease_ends(tmp_path, monkeypatch):
    monkeypatch.setitem(stages(), "segments", replace(stages()["segments"], chunk_s=0))
    monkeypatch.setattr("scanning.analysis.segments.run_stage.CLAIM_RETRY_S", 0)
    directory = add(tmp_path, 1)
    job, other = (todo.job_for(stages()["segments"], directory.pk, name) for name in ("", "other"))
    SeasonClaim.objects.create(season=Item.objects.get(kind="season"), job=other)
    for seconds, worked in ((30, False), (-1, True)):
        other.lease_until = timezone.now() + timedelta(seconds=seconds)
        other.save()
        assert take_turn(job.pk) is Turn.MORE
        assert StoredFingerprint.objects.exists() == worked


def test_bad_content_is_done_but_an_outage_is_not(tmp_path):
    add(tmp_path, 1, 2, 3, 4)
    blank_out(path_of(tmp_path, "s01e01"))
    path_of(tmp_path, "s01e04").unlink()
    path_of(tmp_path, "s01e04").mkdir()
    assert "s01e04" in run_jobs("segments")[0].error
    assert [file.pk for file in File.objects.filter(segments_version=0)] == [file_id(4)]
    assert [len(row["segments"]) for row in files().values()] == [0, 2, 2, 0]


def test_a_file_that_kills_the_decoder_costs_only_its_own_marks(tmp_path, monkeypatch):
    replace_source(monkeypatch, batches, "e01", Deadly())
    add(tmp_path, 1, 2, 3)
    assert detect() == expected(2) | expected(3)
    assert not File.objects.filter(segments_version=0).exists()


def test_a_fault_of_our_own_is_not_held_against_the_file(tmp_path, monkeypatch):
    replace_source(monkeypatch, batches, "e01", Faulty(TypeError("no such argument")))
    add(tmp_path, 1, 2, 3)
    assert "no such argument" in run_jobs("segments")[0].error
    assert [file.pk for file in File.objects.filter(segments_version=0)] == [file_id(1)]
    monkeypatch.undo()
    run("analyze", "segments")
    assert detect() == expected(1) | expected(2) | expected(3)
