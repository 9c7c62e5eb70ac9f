"""A forced refresh makes anew all that was derived from a file, and keeps what an admin set."""

import pytest

from ister.catalog.kinds import SegmentType
from ister.catalog.models import File, Item, ItemFile, Segment, Stream
from ister.catalog.sources import source_of_image, source_of_text
from ister.errors import IsterError
from ister.streaming.cache import configured_cache
from metadata.refresh import refresh_item, refresh_library
from scanning.analysis.frame_sweeps import stills
from scanning.analysis.segments.editing import set_mark
from tests.support.catalog import run, run_jobs, scan
from tests.support.media import write_video

pytestmark = pytest.mark.django_db


def by_command():
    with pytest.raises(IsterError, match="OFFLINE"):
        run("refresh", "--force")


WAYS = {
    "an item": lambda: (refresh_item(Item.objects.get(kind="show")), run_jobs()),
    "a library": lambda: (refresh_library(force=True), run_jobs()),
    "the command": by_command,
}


@pytest.fixture
def episode(tmp_path):
    write_video(tmp_path / "Harbour/Season 1/s01e01.mkv", seconds=3, subtitles=["eng"])
    scan(tmp_path, "show", quick=False)
    return ItemFile.objects.get()


def lose_derived_files(data_dir):
    lost = [*data_dir.rglob("*.srt"), *data_dir.rglob("*.jpg")]
    assert len(lost) == 2
    for path in lost:
        path.unlink()


def assert_derived_files():
    with source_of_text(Stream.objects.get(type="subtitle")).open() as text:
        assert b"Hello" in text.read()
    with source_of_image(stills().get()).open() as still:
        assert still.read(2) == b"\xff\xd8"


@pytest.mark.parametrize("refresh", WAYS.values(), ids=WAYS)
def test_all_is_redone(episode, data_dir, refresh, django_capture_on_commit_callbacks):
    crop = Stream.objects.get(type="video").crop
    Stream.objects.filter(type="video").update(crop=[1, 1, 2, 2])
    lose_derived_files(data_dir)
    by_hand = set_mark(episode, SegmentType.INTRO, 100, 900)
    Segment.objects.create(item=episode.item, file=episode.file, type="outro", start_ms=1, end_ms=2)
    own, other = (configured_cache().folder(f"{pk}-1") for pk in (episode.file_id, 9999))
    with django_capture_on_commit_callbacks(execute=True):
        refresh()
    assert Stream.objects.get(type="video").crop == crop != [1, 1, 2, 2]
    assert_derived_files()
    assert list(Segment.objects.all()) == [by_hand]
    assert (own.exists(), other.exists(), File.objects.get().state) == (False, True, "ok")


def test_a_plain_refresh_brings_back_what_the_cache_lost(episode, data_dir):
    lose_derived_files(data_dir)
    refresh_library()
    run_jobs()
    assert_derived_files()
