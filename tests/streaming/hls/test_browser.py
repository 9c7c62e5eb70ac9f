"""hls.js in Chromium starts, seeks, switches audio and shows subtitles in time."""

from pathlib import Path

import pytest

import ister
from tests.streaming.hls.clips import RATE
from tests.support.browser import browser, page  # noqa: F401

HLS_JS = Path(ister.__file__).parent / "console/static/vendor/hls.min.js"


@pytest.mark.parametrize("position", [0, 21], ids=["from the start", "resumed"])
def test_web_player(film, page, position):  # noqa: F811
    page.goto(f"{film.server.url}/health")
    page.add_script_tag(path=HLS_JS)
    page.add_script_tag(path=Path(__file__).with_name("player.js"))
    url = film.path("master.m3u8", "&direct=false&transcode=true&subtitleFormat=WEBVTT")
    page.evaluate("([url, position]) => start(url, position)", [url, position])
    # The clip's notes rise by 10 Hz a second.
    page.wait_for_function("Math.abs(pitch() - 440 - 10 * video.currentTime) < 40")

    page.evaluate("hls.subtitleTrack = 0; hls.audioTrack = 1")
    page.wait_for_function("Math.abs(pitch() - 880 - 10 * video.currentTime) < 40")

    time, number = page.evaluate("stillAt(32)")
    assert time == pytest.approx(32, abs=0.5)
    assert time == pytest.approx(number / RATE, abs=0.03)
    cue_start = page.wait_for_function("cueStart('A &amp; B')").json_value()
    assert cue_start == pytest.approx(33, abs=0.03)

    page.evaluate("video.playbackRate = 4")
    page.wait_for_function("video.ended")
    assert page.evaluate("video.buffered.end(video.buffered.length - 1)") > 35.9
    assert set(page.evaluate("errors")) <= {"bufferStalledError", "aborted"}
