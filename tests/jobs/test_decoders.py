"""Only a file that kills its decoder alone is blamed."""

import os

import pytest

from ister.jobs import decoders
from ister.jobs.decoders import DecoderCrashError, HeadStart, Work, decode
from tests.jobs import bad_decoders


def outcomes(inputs, **options):
    found = decode(bad_decoders.decode, inputs, **{"timeout_s": 30} | options)
    return {outcome.input: outcome.error or outcome.value for outcome in found}


@pytest.mark.parametrize("threads", [1, 3])
def test_a_crash_fails_its_own_input_and_no_other(threads):
    inputs = [*range(20), "crash", *range(20, 40), "outage"]
    found = outcomes(inputs, processes=2, batch_size=4, batches_ahead=3, threads=threads)
    assert isinstance(found.pop("crash"), DecoderCrashError)
    assert isinstance(found.pop("outage"), TimeoutError)
    assert found == {n: n for n in range(40)}


def test_a_hang_is_ended_and_named():
    found = outcomes([1, "hang", 2], timeout_s=0.3, batch_size=3)
    assert "hung" in str(found.pop("hang"))
    assert found == {1: 1, 2: 2}


def test_a_decoder_that_is_killed_once_blames_nothing(tmp_path):
    assert outcomes([tmp_path / "killed"]) == {tmp_path / "killed": tmp_path / "killed"}


def test_a_decoder_that_is_killed_every_time_is_an_outage():
    error = outcomes(["killed"])["killed"]
    assert type(error) is OSError and "memory" in str(error)


def test_a_disk_that_hangs_is_an_outage(monkeypatch):
    monkeypatch.setattr("psutil.Process.status", lambda process: "disk-sleep")
    assert isinstance(outcomes(["hang"], timeout_s=0.3)["hang"], TimeoutError)


def test_a_head_start_is_taken_over_once_and_its_crash_blames_one_input():
    decoders.start_for_scan()
    work = Work(bad_decoders.decode, None, 30)
    HeadStart("a").add(work, [[1, 2]])
    HeadStart("a").add(work, [[3, "crash"], [4]])
    assert HeadStart("b").inputs == []
    head_start = HeadStart("a")
    assert head_start.inputs == [1, 2, 3, "crash", 4]
    found = outcomes([5, 6], head_start=head_start, processes=2)
    assert isinstance(found.pop("crash"), DecoderCrashError)
    assert found == {n: n for n in range(1, 7)}
    assert HeadStart("a").inputs == []


def test_without_a_waiting_process_there_is_no_head_start():
    decoders.stop_idle()
    HeadStart("a").add(Work(bad_decoders.decode, None, 30), [[1]])
    assert HeadStart("a").inputs == []


def test_a_head_start_without_a_core_of_its_own_gives_way_to_earlier_ones(monkeypatch):
    monkeypatch.setattr(decoders, "core_count", lambda: 2)
    decoders.stop_idle()
    decoders.start_for_scan()
    for name in "ab":
        HeadStart(name).add(Work(bad_decoders.decode, None, 30), [[name]])
    first, second = HeadStart("a"), HeadStart("b")
    assert outcomes([], head_start=first) | outcomes([], head_start=second) == {"a": "a", "b": "b"}
    first, second = (
        os.getpriority(os.PRIO_PROCESS, one.decoder.process.pid) for one in (first, second)
    )
    assert (first, second) == (min(os.nice(0) + decoders.SCAN_NICENESS, 19), 19)
    decoders.stop_idle()
