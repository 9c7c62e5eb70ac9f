"""Plans and master playlists."""

import re

import pytest

from ister.streaming.hls.outline import Outline, Picture, Sound
from ister.streaming.hls.playlists import TextChoice, Wishes, master_playlist
from ister.streaming.hls.timeline import even_plan, keyframe_plan

PICTURE = Picture(0, 1920, 1080, (1920, 1080), 24, True, "avc1.640029")
SOUND = Sound(1, 6, 600, True, "ac-3", "eng", None, False)
FILM = Outline(600, True, 8_000_000, PICTURE, (SOUND,))
SONG = Outline(200, True, 320_000, None, (SOUND,))

PLANS = {
    "shorter than a segment": (even_plan(0.1, 4), (0,)),
    "exact": (even_plan(8, 4), (0, 4)),
    "a sliver joins the last": (even_plan(8.02, 4), (0, 4)),
    "keyframes are grouped": (keyframe_plan([0, 2, 4, 6, 9, 13], 20, complete=True), (0, 6, 13)),
    "keyframe at the very end": (keyframe_plan([0, 10], 10.04, complete=True), (0,)),
    "unknown rest": (keyframe_plan([0, 5, 10], 45, complete=False), (0, 10, 20, 30)),
}


@pytest.mark.parametrize(("plan", "starts"), PLANS.values(), ids=PLANS)
def test_plan(plan, starts):
    assert plan.starts_s == starts


OFFERS = {
    "web": (FILM, Wishes(False, True), "audio_1_192k video_720p video_480p"),
    "direct": (FILM, Wishes(True, False), "audio_1_copy video_copy"),
    "neither still plays": (FILM, Wishes(False, False), "audio_1_copy video_copy"),
    "both": (FILM, Wishes(), "audio_1_copy audio_1_192k video_copy video_720p video_480p"),
    "mpv": (FILM, Wishes(True, True, "srt"), "audio_1_copy video_copy"),
    "music": (SONG, Wishes(False, True), "audio_1_192k audio_1_192k"),
    "silent film": (Outline(9, True, 1, PICTURE, ()), Wishes(True, False), "video_copy"),
}


@pytest.mark.parametrize(("outline", "wishes", "names"), OFFERS.values(), ids=OFFERS)
def test_master_offers_what_was_wished(outline, wishes, names):
    text = master_playlist(outline, [], wishes, "?token=t").decode()
    assert re.findall(r"stream_(\w+)\.m3u8\?token=t", text) == names.split()
    assert set(re.findall('AUDIO="(.*?)"', text)) == set(re.findall('GROUP-ID="(.*?)"', text))


def test_titles_stay_text_and_names_differ():
    texts = [TextChoice(str(n), "eng", 'A",URI="x\n#EXT', False) for n in range(2)]
    text = master_playlist(FILM, texts, Wishes(False, True), "").decode()
    assert re.findall('SUBTITLES,.*NAME="(.*?)".*URI="(.*)"', text) == [
        ("A',URI='x #EXT", "stream_sub_0_webvtt.m3u8"),
        ("A',URI='x #EXT 2", "stream_sub_1_webvtt.m3u8"),
    ]
