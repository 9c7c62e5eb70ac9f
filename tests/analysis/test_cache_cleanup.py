"""The clean-up deletes only old, unused files of the cache."""

import os
import shutil
import time
from datetime import timedelta

import pytest
from django.utils import timezone

from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.stores import store
from ister.jobs import sweep, todo
from ister.jobs.models import Job
from tests.support.catalog import run, run_jobs, scan
from tests.support.films import subtitled
from tests.support.media import write_bytes, write_picture


def contents(folder):
    return sorted(str(p.relative_to(folder)) for p in folder.rglob("*") if p.is_file())


def age(*folders):
    then = time.time() - 2 * 86400
    for folder in folders:
        for path in contents(folder):
            os.utime(folder / path, (then, then))


@pytest.fixture
def cache(db, data_dir):
    store("old/stray.jpg", b"stray")
    age(data_dir / "cache")
    return data_dir / "cache"


@pytest.fixture
def in_use(cache, tmp_path):
    write_bytes(tmp_path / "Ran (1985).mkv", subtitled([("subrip", [(0, 900, b"Hello")])]))
    scan(tmp_path, "movie", quick=False)
    paths = [path for path in contents(cache) if path != "old/stray.jpg"]
    assert len(paths) == 2
    return paths


def test_only_old_unused_cache_files_go(cache, in_use, data_dir, tmp_path):
    store("upload.jpg", b"art", DirectoryPurpose.KEPT)
    (cache / "outside").symlink_to(tmp_path)
    (cache / "alias").symlink_to(cache / "stills")
    age(cache, data_dir / "kept", tmp_path)
    store("young.jpg", b"about to be recorded")
    assert run("clean_cache", "--dry-run").startswith("old/stray.jpg\nWould delete 1 ")
    assert (cache / "old/stray.jpg").exists()
    assert run("clean_cache").startswith("Deleted 1 ")
    assert contents(cache) == [*in_use, "young.jpg"]
    assert (contents(data_dir / "kept"), contents(tmp_path)) == (["upload.jpg"], ["Ran (1985).mkv"])


def test_what_a_long_running_job_wrote_stays(cache):
    todo.request("cache_blurhash")
    now = timezone.now()
    Job.objects.update(started_at=now - timedelta(days=3), lease_until=now + timedelta(minutes=1))
    assert run("clean_cache").startswith("Deleted 0 ")


def test_a_library_inside_the_cache_folder_is_safe(cache):
    write_picture(cache / "photos/sea.jpg")
    age(cache)
    run("library", "add", "Photos", cache / "photos", "--type", "folder")
    run("clean_cache")
    assert contents(cache) == ["photos/sea.jpg"]


@pytest.mark.parametrize(("dry_run", "left"), [("0", []), ("1", ["old/stray.jpg"])])
def test_the_schedule_runs_it(cache, monkeypatch, dry_run, left):
    monkeypatch.setenv("ISTER_CACHE_CLEANUP_DRY_RUN", dry_run)
    sweep.request_periodic()
    assert run_jobs("clean_cache") == []
    assert contents(cache) == left


def test_an_emptied_cache_fills_again(cache, in_use):
    shutil.rmtree(cache)
    cache.mkdir()
    run("clean_cache")
    run_jobs("stills", "subtitles")
    assert contents(cache) == in_use
