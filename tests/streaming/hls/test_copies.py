"""Codecs that a transport stream cannot hold are copied, and independent players play them."""

import io
import re
import shutil
import subprocess
from pathlib import Path

import av
import numpy as np
import pytest

from ister.streaming.hls.service import encoders
from tests.streaming.hls.clips import OFFSET_S, RATE, clip, number_in, segments_in, sound_of, tone
from tests.support.media import write_bytes

needs_mpv = pytest.mark.skipif(not shutil.which("mpv"), reason="mpv is not on PATH")


def fetched(served, name):
    """Return a track's header and its segments, the last made first."""
    playlist = served.get(name).body
    header = re.search(r'EXT-X-MAP:URI="(.*)"', playlist.decode())
    segments = [served.follow(uri) for _, uri in reversed(segments_in(playlist))][::-1]
    return served.follow(header[1]) if header else b"", segments


def packets_of(data, kind):
    with av.open(io.BytesIO(data)) as container:
        return [bytes(packet) for packet in container.demux(**{kind: 0}) if packet.size]


PICTURES = {
    "hevc": ("matroska", "libx265", r"hvc1\.1\.6\.L30\.90"),
    "hevc from a recording": ("mpegts", "libx265", r"hvc1\.1\.6\.L30\.90"),
    "av1": ("mp4", "libsvtav1", r"av01\.0\.00M\.08"),
    "vp9": ("matroska", "libvpx-vp9", r"vp09\.00\.10\.08"),
}


@pytest.mark.parametrize(("format", "codec", "tag"), PICTURES.values(), ids=PICTURES)
def test_picture_is_copied_in_fragmented_mp4(serve, tmp_path, format, codec, tag):
    write_bytes(tmp_path / "a.mkv", clip(format, codec))
    film = serve("a.mkv")
    master = film.get("master.m3u8", "&transcode=false").body.decode()
    assert re.search(f'CODECS="{tag},mp4a.40.2"', master)
    header, segments = fetched(film, "stream_video_copy_fmp4.m3u8")
    assert tag[:4].encode() in header
    assert {segment[4:8] for segment in segments} == {b"moof"}
    with av.open(io.BytesIO(header + b"".join(segments))) as joined:
        shown = [(frame.time - OFFSET_S, number_in(frame)) for frame in joined.decode(video=0)]
    assert shown == [(pytest.approx(n / RATE, abs=0.03), n) for n in range(14 * RATE)]
    header, segments = fetched(film, "stream_audio_1_copy_fmp4.m3u8")
    with av.open(io.BytesIO(header + segments[1])) as joined:
        assert next(joined.decode(audio=0)).time - OFFSET_S == pytest.approx(6, abs=0.03)


@pytest.mark.parametrize("container", ["fmp4", "mkv"])
@pytest.mark.parametrize(
    ("format", "codec"), [("flac", "flac"), ("ogg", "libopus"), ("ipod", "alac"), ("eac3", "eac3")]
)
def test_sound_is_copied(serve, tmp_path, format, codec, container):
    data = clip(format, None, (codec,))
    write_bytes(tmp_path / "a.mka", data)
    header, segments = fetched(serve("a.mka"), f"stream_audio_0_copy_{container}.m3u8")
    assert packets_of(header + b"".join(segments), "audio") == packets_of(data, "audio")


def test_every_variant_is_what_the_master_says(film):
    master = film.get("master.m3u8").body.decode()
    for bandwidth, tag, name in re.findall(r':BANDWIDTH=(\d+).*CODECS="(.*?),.*\n(.*)\?', master):
        playlist = segments_in(film.get(name).body)
        for length_s, uri in playlist[:2]:
            data = film.follow(uri)
            assert len(data) * 8 / length_s <= int(bandwidth)
        assert f"avc1.{data.partition(bytes([0, 0, 1, 0x67]))[2][:3].hex()}" == tag


def test_sound_in_a_file_of_its_own(serve, tmp_path):
    write_bytes(tmp_path / "Film (2020).mkv", clip(sounds=("mp2",)))
    write_bytes(tmp_path / "Film (2020).de.mka", clip(video=None, sounds=("aac",), seconds=20))
    film = serve("Film (2020).mkv", "movie")
    master = film.get("master.m3u8", "&direct=false").body.decode()
    name = re.search(r'NAME="German".*URI="(.*)\?', master)[1]
    for quality in ("192k", "copy"):
        times, values = sound_of(b"".join(fetched(film, name.replace("192k", quality))[1]))
        assert times[-1] == pytest.approx(14, abs=0.1)
        assert np.abs(values).max() == pytest.approx(tone(times).max(), abs=0.05)
    (tmp_path / "Film (2020).de.mka").unlink()
    shutil.rmtree(next(film_folders(film)).parent)
    assert b"German" not in film.get("master.m3u8").body


def positions_in_mpv(url, *positions):
    """Start at the first position and seek to the others. Return where picture and sound were."""
    script = Path(__file__).with_name("seeks.lua")
    command = ["mpv", "--no-config", "--vo=null", "--ao=null", "--cache=no", "--quiet", url]
    command += [f"--script={script}", f"--script-opts=seeks={';'.join(map(str, positions[1:]))}"]
    result = subprocess.run([*command, f"--start={positions[0]}"], capture_output=True, timeout=60)
    print(output := result.stdout.decode())
    return [float(time) for time in re.findall(r"\] at ([\d.]+)", output)]


ORIGINALS = {
    "hevc and e-ac-3": ("matroska", "libx265", "eac3"),
    "av1 and opus": ("matroska", "libsvtav1", "libopus"),
    "vp9 and vorbis": ("matroska", "libvpx-vp9", "vorbis"),
    "h264 and flac": ("matroska", "libx264", "flac"),
    "flac": ("flac", None, "flac"),
    "wav": ("wav", None, "pcm_s16le"),
}


@needs_mpv
@pytest.mark.parametrize(("format", "video", "sound"), ORIGINALS.values(), ids=ORIGINALS)
def test_mpv_seeks_in_the_original(serve, tmp_path, format, video, sound):
    name = "a.mkv" if video else f"a.{format}"
    write_bytes(tmp_path / name, clip(format, video, (sound,), seconds=40))
    film = serve(name)
    url = film.server.url + film.path("master.m3u8", "&subtitleFormat=SRT")
    # FFmpeg goes on to the next keyframe, which is up to 2.5 s away.
    assert positions_in_mpv(url, 14, 29, 4, 22) == [
        pytest.approx(time + 1.3, abs=1.7) for time in (14, 29, 4, 22)
    ]
    made = {path.name for folder in film_folders(film) for path in folder.glob("seg_*")}
    assert made
    assert all("_copy_" in name for name in made)


@needs_mpv
def test_mpv_gets_the_file_that_no_segment_can_hold(serve, tmp_path):
    write_bytes(tmp_path / "a.avi", clip("avi", "mpeg4", ("mp2",), seconds=40))
    film = serve("a.avi")
    url = film.server.url + film.path("master.m3u8", "&subtitleFormat=SRT")
    assert positions_in_mpv(url, 14, 29, 4) == pytest.approx([14.2, 29.2, 4.2], abs=0.5)
    assert not [path for folder in film_folders(film) for path in folder.glob("seg_*")]
    for query in ("&direct=false", "&maxHeight=32"):
        assert film.server.get(
            film.path("master.m3u8", query), {"User-Agent": "libmpv"}
        ).body.startswith(b"#EXTM3U")


def film_folders(film):
    return encoders().cache.root.glob(f"{film.file.pk}-*")
