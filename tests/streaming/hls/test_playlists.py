"""Plans and master playlists."""

import re

import pytest
from msgspec.structs import replace

from ister.streaming.decision import Client
from ister.streaming.hls.outline import Label, Outline, Picture, Sound
from ister.streaming.hls.playlists import TextChoice, master_playlist
from ister.streaming.hls.timeline import even_plan, keyframe_plan
from ister.streaming.hls.variants import FFMPEG_CONTAINERS, Wishes, variants_of

PICTURE = Picture(0, 1920, 1080, (1920, 1080), 24, codec="h264", codec_tag="avc1.640029")
UHD = Picture(0, 3840, 2160, (3840, 2160), 24, 10, "hdr10", codec="hevc", codec_tag="hvc1.2.4.L150")
SOUND = Sound(1, 6, 600, Label("eng"), codec="eac3", codec_tag="ec-3")
FILM = Outline(600, True, 8_000_000, PICTURE, (SOUND,), 12_000_000)
THIN = replace(FILM, bit_rate=140_000, peak_bit_rate=200_000)
HDR = replace(FILM, picture=UHD, peak_bit_rate=60_000_000)
SONG = Outline(200, True, 900_000, None, (Sound(1, 2, 200, codec="flac", codec_tag="fLaC"),), 10**6)
MPV = {"subtitle_format": "srt", "containers": FFMPEG_CONTAINERS}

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


def browser(**limits):
    return Wishes(client=Client((), ("h264",), ("aac", "flac"), (), **limits))


def master(outline, wishes, texts=(), lines=1080):
    variants = variants_of(outline, wishes, lambda _, size: size[1] <= lines)
    return master_playlist(outline, variants, texts, "?token=t").decode()


def offered(text):
    """Return each variant as "picture+sound"."""
    sounds = dict(re.findall(r'GROUP-ID="(.*?)".*stream_audio_1_(\w+)', text))
    found = re.findall(r'(?:AUDIO="(.*?)")?\nstream_(?:video_(\w+)|audio)', text)
    return " ".join("+".join(filter(None, [video, sounds.get(group)])) for group, video in found)


LADDER = "1080p+192k 720p+192k 480p+192k 360p+96k"
OFFERS = {
    "web": (FILM, Wishes(False, True), LADDER),
    "direct": (FILM, Wishes(True, False), "copy+copy"),
    "neither still plays": (FILM, Wishes(False, False), "copy+copy"),
    "nothing stated": (FILM, Wishes(), f"copy+copy copy+192k {LADDER}"),
    "only the sound is converted": (FILM, browser(), f"copy+192k {LADDER}"),
    "surround is kept": (THIN, browser(max_channels=6), "copy+384k"),
    "a limit": (FILM, browser(max_bit_rate=2_000_000), "480p+192k 360p+96k"),
    "a limit below all": (FILM, browser(max_bit_rate=1000), "360p+96k"),
    "a small screen": (FILM, browser(max_height=720), "720p+192k 480p+192k 360p+96k"),
    "hevc is not taken": (HDR, browser(), LADDER),
    "hevc as apple needs it": (HDR, Wishes(True, False), "copy_fmp4+copy_fmp4"),
    "mpv": (THIN, Wishes(**MPV), "copy+copy"),
    "mpv and hevc": (HDR, Wishes(**MPV), "copy+copy"),
    "mpv starts one encoder": (FILM, Wishes(False, **MPV), "1080p+384k"),
    "mpv and flac": (SONG, Wishes(**MPV), "copy_mkv"),
    "music": (SONG, Wishes(False, True), "192k"),
    "flac": (SONG, browser(), "copy_fmp4 192k"),
    "flac over the limit": (SONG, browser(max_bit_rate=128_000), "96k"),
    "silent film": (replace(FILM, sounds=()), Wishes(True, False), "copy"),
}


@pytest.mark.parametrize(("outline", "wishes", "names"), OFFERS.values(), ids=OFFERS)
def test_master_offers_the_least_work_first(outline, wishes, names):
    text = master(outline, wishes)
    assert offered(text) == names
    assert set(re.findall('AUDIO="(.*?)"', text)) == set(re.findall('GROUP-ID="(.*?)"', text))
    assert text.count(".m3u8") == text.count(".m3u8?token=t")


def test_sizes_follow_the_machine():
    assert offered(master(HDR, browser(), lines=2160)) == f"2160p+192k 1440p+192k {LADDER}"
    assert offered(master(HDR, browser(), lines=480)) == "480p+192k 360p+96k 720p+192k 1080p+192k"


def test_original_is_declared_highest_and_the_lowest_is_thin():
    rates = [int(rate) for rate in re.findall(r":BANDWIDTH=(\d+)", master(THIN, Wishes()))]
    assert rates[0] > max(rates[1:])
    assert 600_000 < rates[-1] <= 700_000


def test_variants_say_what_they_are():
    first, _, encode = re.findall("STREAM-INF:.*(RESOLUTION.*),AUDIO", master(HDR, Wishes()))[:3]
    assert first == (
        'RESOLUTION=3840x2160,FRAME-RATE=24.000,VIDEO-RANGE=PQ,CODECS="hvc1.2.4.L150,ec-3"'
    )
    assert encode == (
        'RESOLUTION=1920x1080,FRAME-RATE=24.000,VIDEO-RANGE=SDR,CODECS="avc1.640028,mp4a.40.2"'
    )


NAMES = [
    (Label("eng"), "English"),
    (Label("eng"), "English 2"),
    (Label("eng", sdh=True), "English (SDH)"),
    (Label("eng", "English [Forced]", forced=True), "English [Forced]"),
    (Label("por", "Commentary", "BR"), "Portuguese - Commentary (Brazil)"),
    (Label("zho", None, "Hant"), "Chinese (Traditional)"),
    (Label("ell"), "Greek"),
    (Label(), "Subtitles"),
    (Label(None, 'A",URI="x\n#EXT'), "A',URI='x #EXT"),
]


def test_names_are_readable_differ_and_stay_text():
    text = master(FILM, Wishes(), [TextChoice(str(n), label) for n, (label, _) in enumerate(NAMES)])
    assert re.findall('SUBTITLES,.*NAME="(.*?)"', text) == [name for _, name in NAMES]
    assert re.findall(r"CHARACTERISTICS.*sub_(\d)", text) == ["2"]
    assert re.findall(r"FORCED=YES.*sub_(\d)", text) == ["3"]
