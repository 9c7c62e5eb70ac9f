"""Extraction leaves the link to others for part of the time."""

import io
import itertools

import pytest

from scanning.analysis import decoder_calls


@pytest.mark.parametrize(("share", "rest_s"), [(1, 0), (0.5, 3), (0.2, 12)])
def test_rest_grows_with_the_time_spent_reading(monkeypatch, share, rest_s):
    pauses = []

    class Clock:
        monotonic = itertools.count().__next__
        sleep = pauses.append

    monkeypatch.setattr(decoder_calls, "time", Clock)
    stream = decoder_calls.PacedStream(io.BytesIO(b"abc"), share)
    assert [stream.read(1) for _ in range(3)] == [b"a", b"b", b"c"]
    assert sum(pauses) == rest_s
