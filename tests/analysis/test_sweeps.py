"""The loop that the stages share, shown on the BlurHash stage."""

from dataclasses import replace

import pytest
from django.db.models import F

from ister.catalog.models import File
from ister.errors import IsterError
from ister.jobs import todo
from ister.jobs.runner import Turn, take_turn
from ister.jobs.stage import stages
from scanning.analysis import sweeps
from scanning.analysis.blurhash_sweeps import PictureFileSweep
from tests.analysis.bad_sources import Faulty, replace_source
from tests.support.catalog import run, scan
from tests.support.media import write_picture


@pytest.fixture
def photos(db, tmp_path):
    for name in "abc":
        write_picture(tmp_path / f"{name}.jpg")
    return scan(tmp_path, "folder")


def hashed():
    return sorted(File.objects.filter(blurhash__isnull=False).values_list("path", flat=True))


def test_bad_content_is_done_and_not_tried_again(photos, tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"no picture")
    assert "3 analysed" in run("analyze", "blurhash")
    assert "0 analysed" in run("analyze", "blurhash")
    assert hashed() == ["b.jpg", "c.jpg"]


def test_an_outage_holds_up_no_other_file_and_is_tried_again(photos, tmp_path):
    (tmp_path / "a.jpg").unlink()
    (tmp_path / "a.jpg").mkdir()
    with pytest.raises(IsterError, match=r"Cannot read a\.jpg"):
        run("analyze", "blurhash")
    assert hashed() == ["b.jpg", "c.jpg"]
    (tmp_path / "a.jpg").rmdir()
    assert "1 left" in run("analyze", "blurhash")
    write_picture(tmp_path / "a.jpg")
    assert "1 analysed" in run("analyze", "blurhash")


@pytest.mark.parametrize("error", [TypeError("no such argument"), MemoryError()], ids=repr)
def test_a_fault_of_our_own_is_not_held_against_the_file(photos, monkeypatch, error):
    replace_source(monkeypatch, sweeps, "a.jpg", Faulty(error))
    with pytest.raises(IsterError, match=rf"failed on a\.jpg: {type(error).__name__}"):
        run("analyze", "blurhash")
    assert hashed() == ["b.jpg", "c.jpg"]
    monkeypatch.undo()
    assert "1 analysed" in run("analyze", "blurhash")


def test_a_result_for_an_old_revision_is_dropped(photos, monkeypatch):
    def keep(self, row, result):
        File.objects.filter(pk=row.pk, path="b.jpg").update(revision=F("revision") + 1)
        return result

    monkeypatch.setattr(PictureFileSweep, "keep", keep)
    assert "1 left" in run("analyze", "blurhash")
    assert hashed() == ["a.jpg", "c.jpg"]


def test_a_higher_version_redoes_the_work(photos, monkeypatch):
    run("analyze", "blurhash")
    monkeypatch.setattr(PictureFileSweep, "version", PictureFileSweep.version + 1)
    assert "3 analysed" in run("analyze", "blurhash")


@pytest.mark.parametrize("limit", ["time", "page"])
def test_each_chunk_goes_on_where_the_last_ended(photos, tmp_path, monkeypatch, limit):
    if limit == "time":
        monkeypatch.setitem(stages(), "blurhash", replace(stages()["blurhash"], chunk_s=0))
    else:
        monkeypatch.setattr(sweeps, "PAGE_SIZE", 1)
    (tmp_path / File.objects.earliest("pk").path).unlink()  # It stays due, and must not loop.
    job = todo.request("blurhash", photos.pk)
    for count in (0, 1):
        assert (take_turn(job.pk), len(hashed())) == (Turn.MORE, count)
    assert Turn.FINISHED in [take_turn(job.pk) for _ in range(2)]
    assert len(hashed()) == 2
