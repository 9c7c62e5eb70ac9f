"""The stream cache is bounded in age and in size."""

import os
import shutil
import time

import pytest

from ister.jobs.stage import stages
from ister.streaming.cache import KEEP_S, Cache, configured_cache, mark_used, store


def part(folder, name, age_s, size=100):
    store(folder / name, bytes(size))
    os.utime(folder / name, (time.time() - age_s,) * 2)
    return folder / name


def test_folder_stays_for_a_while_after_its_last_use(tmp_path, monkeypatch):
    cache = Cache(tmp_path, 1000)
    brief = part(cache.folder("brief"), "a", 0)
    kept = part(cache.folder("kept"), "a", 0)
    later = time.time() + 2 * KEEP_S
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        cache.folder("kept")
    cache.sweep(time.time() + KEEP_S - 60)
    assert brief.exists()
    cache.sweep(time.time() + 2 * KEEP_S)
    assert (brief.parent.exists(), kept.exists()) == (False, True)


def test_least_recently_used_parts_go_first(tmp_path):
    cache = Cache(tmp_path, 250)
    parts = [part(cache.folder(str(n % 2)), str(n), 1000 - n) for n in range(4)]
    mark_used(parts[0])
    cache.sweep()
    assert [path.exists() for path in parts] == [True, False, False, True]


def test_fast_growth_does_not_wait_for_the_sweep_and_spares_parts_in_use(tmp_path):
    cache = Cache(tmp_path, 100)
    old, new = part(cache.folder("1"), "old", 600), part(cache.folder("1"), "new", 0, size=500)
    cache.note_growth(500)
    assert (old.exists(), new.exists()) == (False, True)


def test_stage_sweeps_every_quarter_hour(monkeypatch):
    monkeypatch.setenv("ISTER_STREAM_CACHE_GIB", "0.000001")
    old = part(configured_cache().folder("1"), "old", 600, size=2000)
    stage = stages()["sweep_streams"]
    assert (stage.every.total_seconds(), stage.work(None), old.exists()) == (900, False, False)


def test_changed_limit_applies_at_once(monkeypatch):
    monkeypatch.setenv("ISTER_STREAM_CACHE_GIB", "0.000001")
    cache = configured_cache()
    old = part(cache.folder("1"), "old", 600, size=2000)
    monkeypatch.setenv("ISTER_STREAM_CACHE_GIB", "10")
    cache.note_growth(2000)
    assert old.exists()
    monkeypatch.setenv("ISTER_STREAM_CACHE_GIB", "0.000001")
    cache.note_growth(0)
    assert not old.exists()


@pytest.mark.parametrize(("others", "least_free"), [(0, 10_000), (32_000, 4000)])
def test_parts_in_use_give_way_before_the_disk_fills(tmp_path, monkeypatch, others, least_free):
    def disk_usage(_):
        used = others + sum(path.stat().st_size for path in tmp_path.glob("*/*"))
        return 40_000, used, 40_000 - used

    monkeypatch.setattr(shutil, "disk_usage", disk_usage)
    cache = Cache(tmp_path, 1 << 30)
    for number in range(30):
        latest = part(cache.folder("1"), str(number), (30 - number) / 10, size=2000)
        cache.note_growth(2000)
        assert latest.exists()
        assert disk_usage(tmp_path)[2] >= least_free
    assert latest.with_name("28").exists()
