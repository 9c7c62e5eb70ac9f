"""Child processes are shared, paced, stopped, and cannot take the server with them."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from ister.media.facts import UnreadableError
from ister.streaming.cache import Cache
from ister.streaming.hls.encoders import Encoders, Limits, preload
from ister.streaming.hls.parts import Parts
from ister.streaming.hls.tasks import Lane, NotReadyError
from tests.streaming.hls import faults
from tests.streaming.hls.clips import clip, pictures_of
from tests.support.installation import wait_until
from tests.support.media import write_bytes


@pytest.fixture
def make_parts(tmp_path):
    preload()
    made = []
    film = write_bytes(
        tmp_path / "film.mkv", clip(sounds=("pcm_u8",), seconds=60, sample_rate=8000)
    )

    def make(**limits):
        cache = Cache(tmp_path / "cache", 1 << 30)
        made.append(Encoders(cache, Limits(dict.fromkeys(Lane, 1), **limits)))
        return Parts(made[-1], "1", partial(faults.LoggedFile, film), cache.folder("1"))

    yield make
    for encoders in made:
        encoders.stop()


def segment(number):
    return f"seg_video_480p_{number:05}.ts"


def made(parts):
    return sorted(int(path.stem[-5:]) for path in parts.folder.glob("seg_*"))


def children(tmp_path):
    return (tmp_path / "opened").read_text().split()[1:]  # The first one read the outline.


def test_seek_makes_nothing_before_it_and_little_after(make_parts, tmp_path):
    parts = make_parts(idle_s=0.5)
    assert pictures_of(parts.get(segment(10)).read_bytes())[0][1] == 400
    assert [(one.file_id, one.quality) for one in parts.encoders.running()] == [("1", "video_480p")]
    wait_until(lambda: not Path("/proc", children(tmp_path)[0]).exists())
    assert parts.encoders.running() == []
    assert made(parts) == [10, 11]


def test_one_encoder_serves_a_whole_viewing_and_the_cache_the_next(make_parts, tmp_path):
    parts = make_parts()
    for number in [*range(15)] * 2:
        assert parts.get(segment(number)).exists()
    assert len(children(tmp_path)) == 1


def test_viewers_of_one_segment_share_its_encoder(make_parts, tmp_path):
    parts = make_parts()
    with ThreadPoolExecutor(6) as pool:
        paths = set(pool.map(lambda n: replace(parts, viewer=str(n)).get(segment(3)), range(6)))
    assert len(paths) == 1
    assert len(children(tmp_path)) == 1


def test_more_viewers_than_encoders_are_all_served(make_parts):
    parts = make_parts()
    numbers = [0, 4, 8, 12, 1, 5, 9, 13]
    with ThreadPoolExecutor(4) as pool:
        paths = list(pool.map(lambda number: parts.get(segment(number)), numbers))
    assert [pictures_of(path.read_bytes())[0][1] for path in paths] == [40 * n for n in numbers]


def test_limit_holds_back_other_video_but_not_sound(make_parts):
    parts = make_parts(wait_s=2)
    parts.get("master.m3u8")
    with ThreadPoolExecutor(1) as pool:
        stuck = pool.submit(replace(parts, opener=faults.hang).get, segment(0))
        wait_until(parts.encoders.running)
        assert parts.get("seg_audio_1_192k_00000.ts").exists()
        with pytest.raises(NotReadyError, match="still being made"):
            parts.get(segment(9))
        assert isinstance(stuck.exception(), NotReadyError)


def test_paused_encoders_make_room_for_new_ones(make_parts):
    parts = make_parts(runs=2)
    for number in (0, 5, 10):
        replace(parts, viewer=str(number)).get(segment(number))
    assert len(parts.encoders.running()) == 2


def test_paused_encoder_that_is_killed_is_replaced(make_parts, tmp_path):
    parts = make_parts()
    parts.get(segment(0))
    wait_until(lambda: made(parts) == [0, 1])
    os.kill(int(children(tmp_path)[0]), signal.SIGKILL)
    assert [pictures_of(parts.get(segment(n)).read_bytes())[0][1] for n in (2, 3)] == [80, 120]
    assert len(children(tmp_path)) == 2


FAULTS = {
    "crash": (faults.crash, UnreadableError, "crashed"),
    "hang": (faults.hang, NotReadyError, "stopped responding"),
}


@pytest.mark.parametrize(("opener", "error", "words"), FAULTS.values(), ids=FAULTS)
def test_fault_is_named_and_harms_nothing_else(make_parts, opener, error, words):
    with pytest.raises(error, match=words):
        replace(make_parts(stall_s=1), opener=opener).get("master.m3u8")
    assert b"stream_video_480p" in make_parts().get("master.m3u8")


def test_outage_leaves_no_shortened_segment(make_parts, tmp_path):
    parts = make_parts()
    parts.get("master.m3u8")
    failing = replace(parts, opener=partial(faults.FailingFile, tmp_path / "film.mkv"))
    with pytest.raises(NotReadyError, match="Input/output error"):
        [failing.get(segment(number)) for number in range(15)]
    for number in range(10):
        assert len(pictures_of(parts.get(segment(number)).read_bytes())) == 40
