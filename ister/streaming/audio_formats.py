"""The formats that sound is converted to, and the order that a child process gets."""

from dataclasses import dataclass

from ister.streaming.hls.timeline import Span

STALL_S = 60


@dataclass(frozen=True, slots=True)
class AudioFormat:
    mime_type: str
    codec: str
    container: str
    default_kbps: int
    allowed_kbps: tuple[int, ...] | range

    def kbps_within(self, limit: int | None) -> int:
        """Return the highest bitrate up to `limit`, or else the lowest that the format has."""
        fitting = (kbps for kbps in self.allowed_kbps if kbps <= (limit or self.default_kbps))
        return max(fitting, default=self.allowed_kbps[0])


_MP3_KBPS = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
AUDIO_FORMATS = {
    "mp3": AudioFormat("audio/mpeg", "libmp3lame", "mp3", 192, _MP3_KBPS),
    "opus": AudioFormat("audio/ogg", "libopus", "ogg", 128, range(12, 257)),
    "aac": AudioFormat("audio/aac", "aac", "adts", 192, range(32, 321)),
}


@dataclass(frozen=True, slots=True)
class Conversion:
    format: AudioFormat
    kbps: int
    index: int
    span: Span
