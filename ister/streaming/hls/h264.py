"""The H.264 encoders that PyAV may have, and how each is told a quality."""

from dataclasses import dataclass

from ister.streaming.hls.outline import VideoQuality


@dataclass(frozen=True, slots=True)
class H264Encoder:
    label: str
    codec: str
    pixel_format: str
    # FFmpeg's options. {crf} is the quality's level, and {rate} the average for a device.
    options: str

    def options_for(self, quality: VideoQuality) -> dict[str, str]:
        own = self.options.format(crf=quality.crf, rate=quality.steady_bit_rate * 3 // 4)
        return {
            "maxrate": str(quality.steady_bit_rate),
            "bufsize": str(quality.steady_bit_rate),
            # hls.js counts its position from the first decode time. Reordered frames would put
            # that ahead of file time, and with it progress and bitmap subtitles.
            "bf": "0",
            **dict(option.split("=", 1) for option in own.split()),
        }


SOFTWARE = H264Encoder("software", "libx264", "yuv420p", "preset=veryfast crf={crf}")
# In order of preference.
HARDWARE = (
    H264Encoder("NVENC", "h264_nvenc", "yuv420p", "profile=high rc=vbr cq={crf} b=0 g=250"),
    H264Encoder("Quick Sync", "h264_qsv", "nv12", "profile=high preset=faster b={rate} g=250"),
    H264Encoder("AMF", "h264_amf", "nv12", "profile=high rc=vbr_peak b={rate} g=250"),
    H264Encoder("V4L2", "h264_v4l2m2m", "yuv420p", "b={rate} g=250"),
)
