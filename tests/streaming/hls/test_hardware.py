"""The choice of an encoder and the fall-back. Variants of x264 stand in for devices."""

from functools import partial

import pytest
from msgspec.structs import replace

from ister.media.facts import UnreadableError
from ister.streaming.cache import Cache
from ister.streaming.hls.doctor import describe_choice
from ister.streaming.hls.encoders import Encoders, Job, Limits, preload
from ister.streaming.hls.h264 import SOFTWARE, H264Encoder
from ister.streaming.hls.machine import Machine, examine
from ister.streaming.hls.tasks import Lane
from tests.streaming.hls import faults
from tests.streaming.hls.clips import clip, pictures_of
from tests.streaming.hls.test_segments import outline_of, video_track
from tests.support.media import write_bytes

# x264 writes its options into the stream, which tells who made a segment.
WORKING = ("Working", "libx264", "nv12", "preset=ultrafast b={rate}")
MARK = b"subme=0"


def test_first_encoder_whose_pictures_come_back_is_chosen():
    preload()
    machine = examine(
        [
            H264Encoder("Absent", "h264_absent", "nv12", ""),
            H264Encoder("Deaf", "libx264", "nv12", "preset=unknown"),
            H264Encoder("Grey", "libx264", "gray", ""),
            H264Encoder("Other", "mpeg4", "yuv420p", "time_base=1/24"),
            faults.CrashingEncoder("Crashing", *WORKING[1:]),
            H264Encoder(*WORKING),
        ]
    )
    assert describe_choice(machine).startswith("Working (libx264)")
    assert list(machine.refusals) == ["Deaf", "Grey", "Other", "Crashing"]
    machine.hardware = None
    assert "Grey is not used: its pictures came out wrong" in describe_choice(machine)


@pytest.fixture
def segments(tmp_path):
    preload()
    data = clip(sounds=())
    track, made = video_track(data, "480p"), []

    def make(machine, content=data):
        cache = Cache(tmp_path / "cache", 1 << 30)
        made.append(Encoders(cache, Limits(dict.fromkeys(Lane, 1), stall_s=3), lambda: machine))
        opener = partial(open, write_bytes(tmp_path / "a.mkv", content), "rb")
        job = Job("1", opener, cache.folder("1"), track, "")
        return [made[0].part(job, track.segment_name(n), n).read_bytes() for n in range(3)]

    yield make
    made[0].stop()


@pytest.mark.parametrize("kind", [faults.FailsMidway, faults.CrashesMidway, faults.HangsMidway])
def test_software_takes_over_midway_without_losing_a_frame(segments, kind):
    machine = Machine(1e9, kind(*WORKING))
    made = segments(machine)
    assert [MARK in data for data in made] == [True, False, False]
    assert [number for data in made for _, number in pictures_of(data)] == list(range(120))
    assert machine.encoder is SOFTWARE


def test_bad_file_is_not_held_against_the_device(segments):
    machine = Machine(1e9, H264Encoder(*WORKING))
    with pytest.raises(UnreadableError):
        segments(machine, b"not a film" * 100)
    assert machine.encoder is machine.hardware


def test_size_that_a_machine_keeps_up_with():
    film = replace(outline_of(clip(sounds=())).picture, stored_size=(1920, 1080), frame_rate=24)
    slow = Machine(50e6)
    assert [slow.keeps_up(film, size) for size in [(1280, 720), (1920, 1080)]] == [True, False]
    assert Machine(50e6, H264Encoder(*WORKING)).keeps_up(film, (1920, 1080))
