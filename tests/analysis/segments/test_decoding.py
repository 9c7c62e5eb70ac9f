"""Stretches of real files, read in any order, hash as the sound that went into them."""

import numpy as np
import pytest

from ister.media.containers import open_container
from scanning.analysis.segments.decoding import TrackReader
from scanning.analysis.segments.episodes import HopRange, Recording
from scanning.analysis.segments.fingerprints import Fingerprint, hops
from scanning.analysis.segments.matching import PROBE, locate
from tests.analysis.segments.sounds import in_memory, sound, write_episode

FORMATS = {
    "aac at 44.1 kHz": ("mp4", {"codec": "aac", "rate": 44100}),
    "5.1": ("mkv", {"codec": "eac3", "rate": 48000, "layout": "5.1(side)"}),
    "packed integers": ("mkv", {"codec": "pcm_s16le", "rate": 22050, "layout": "stereo"}),
    "a clock that starts late": ("ts", {"codec": "mp2", "rate": 48000, "starts_at": 900}),
    "avi": ("avi", {"codec": "libmp3lame", "rate": 32000}),
}


@pytest.mark.parametrize(("extension", "options"), FORMATS.values(), ids=FORMATS)
def test_probes_land_where_they_were_asked_for(tmp_path, extension, options):
    samples = sound(1, 24)
    original = in_memory(0, samples).listen(HopRange(0, hops(24)))
    path = write_episode(tmp_path / f"a.{extension}", samples, **options)
    with path.open("rb") as stream, open_container(stream) as container:
        recording = Recording(Fingerprint.blank(hops(24)), TrackReader(container, 1).read)
        for start in map(hops, (21, 0.1, 4, 17, 12)):
            offsets = locate(recording.listen(HopRange(start, start + PROBE)), original)
            assert offsets[:1] == [pytest.approx(start, abs=3)]


def test_a_truncated_file_is_silent_past_its_end_and_still_readable_before(tmp_path):
    path = write_episode(tmp_path / "a.mkv", sound(1, 60))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with path.open("rb") as stream, open_container(stream) as container:
        reader = TrackReader(container, 1)
        assert reader.read(50_000, 51_000) is None
        assert reader.read(10_000, 11_000).samples == pytest.approx(
            sound(1, 60)[80_000:88_000], abs=1e-3
        )


def test_a_fingerprint_survives_storage_and_stores_only_what_was_heard():
    episode = in_memory(0, sound(1, 60))
    episode.listen(HopRange(100, 200))
    heard = episode.recording.fingerprint
    stored = Fingerprint.from_bytes(heard.to_bytes())
    assert np.array_equal(stored.hashes, heard.hashes)
    assert stored.gaps(0, 300) == [(0, 100), (200, 300)]
    assert len(heard.to_bytes()) < 2000
