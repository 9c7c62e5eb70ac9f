"""hls.js in Chromium starts, seeks, switches audio and shows subtitles in time."""

from pathlib import Path

import pytest

import ister
from tests.streaming.hls.clips import RATE, clip
from tests.support.browser import browser, page  # noqa: F401
from tests.support.media import write_bytes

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


COPIES = {
    "h264 with converted sound": ("libx264", "eac3", "copy", "192k"),
    "h264 and flac": ("libx264", "flac", "copy_fmp4", "copy_fmp4"),
    "vp9 and opus": ("libvpx-vp9", "libopus", "copy_fmp4", "copy_fmp4"),
    "av1 with converted sound": ("libsvtav1", "ac3", "copy_fmp4", "192k_fmp4"),
}


@pytest.mark.parametrize(("video", "sound", "picture", "heard"), COPIES.values(), ids=COPIES)
def test_copied_picture(serve, tmp_path, page, video, sound, picture, heard):  # noqa: F811
    cues = ((9000, 9500, "Nine"),)
    write_bytes(tmp_path / "a.mkv", clip(video=video, sounds=(sound, "aac"), seconds=24, cues=cues))
    film = serve("a.mkv")
    page.goto(f"{film.server.url}/health")
    page.add_script_tag(path=HLS_JS)
    page.add_script_tag(path=Path(__file__).with_name("player.js"))
    takes = "&transcode=false&videoCodecs=h264,vp9,av1&audioCodecs=aac,flac,opus"
    page.evaluate("url => start(url, 16)", film.path("master.m3u8", takes))
    page.wait_for_function("Math.abs(pitch() - 440 - 10 * video.currentTime) < 40")
    assert f"video_{picture}.m3u8" in page.evaluate("hls.levels[0].uri")
    assert f"audio_1_{heard}.m3u8" in page.evaluate("hls.audioTracks[0].url")

    time, number = page.evaluate("stillAt(4)")
    assert time == pytest.approx(4, abs=0.5)
    assert time == pytest.approx(number / RATE, abs=0.25)  # B-frames put hls.js two frames ahead.
    page.evaluate("hls.subtitleTrack = 0; hls.audioTrack = 1")
    cue_start = page.wait_for_function("cueStart('Nine')").json_value()
    assert cue_start - 9 == pytest.approx(time - number / RATE, abs=0.03)
    page.wait_for_function("Math.abs(pitch() - 880 - 10 * video.currentTime) < 40")
    page.evaluate("video.playbackRate = 8")
    page.wait_for_function("video.ended")
    assert set(page.evaluate("errors")) <= {"bufferStalledError", "aborted"}
