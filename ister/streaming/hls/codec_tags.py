"""The names that CODECS gives to video, after RFC 6381."""

import math
from bisect import bisect_left

# H.264's levels from 1.0: macroblocks a second and a frame, and kbit/s in the High profile.
_LEVELS = (
    (10, 1485, 99, 80),
    (11, 3000, 396, 240),
    (12, 6000, 396, 480),
    (13, 11_880, 396, 960),
    (20, 11_880, 396, 2500),
    (21, 19_800, 792, 5000),
    (22, 20_250, 1620, 5000),
    (30, 40_500, 1620, 12_500),
    (31, 108_000, 3600, 17_500),
    (32, 216_000, 5120, 25_000),
    (40, 245_760, 8192, 25_000),
    (41, 245_760, 8192, 62_500),
    (42, 522_240, 8704, 62_500),
    (50, 589_824, 22_080, 168_750),
    (51, 983_040, 36_864, 300_000),
    (52, 2_073_600, 36_864, 300_000),
)
_HIGHEST_LEVEL = 62
# Dolby Vision's levels from 1, in millions of pixels a second.
_DOLBY_LEVELS = (22.2, 27.7, 49.8, 62.3, 124.5, 199.1, 248.9, 398.2, 497.7, 995.4)


def encoded_tag(size: tuple[int, int], frame_rate: float, bit_rate: int) -> str:
    """Return the tag of High-profile H.264 at the lowest level that allows all this."""
    blocks = math.ceil(size[0] / 16) * math.ceil(size[1] / 16)
    fitting = (
        level
        for level, per_s, per_frame, kbit in _LEVELS
        if blocks * frame_rate <= per_s and blocks <= per_frame and bit_rate <= kbit * 1000
    )
    return f"avc1.6400{next(fitting, _HIGHEST_LEVEL):02x}"


def dolby_vision_tag(codec: str, pixels_per_s: float) -> str:
    """Return the tag that keeps players without Dolby Vision from showing it in wrong colours."""
    level = bisect_left(_DOLBY_LEVELS, pixels_per_s / 1e6) + 1
    return f"{'dav1.10' if codec == 'av1' else 'dvh1.05'}.{level:02}"


def tag_in_header(header: bytes) -> str | None:
    """Return the tag of the video whose MP4 header this is."""
    for box, read in ((b"avcC", _avc), (b"hvcC", _hevc), (b"av1C", _av1), (b"vpcC", _vp9)):
        if len(record := header.partition(box)[2]) >= 13:
            return read(record)
    return None


def _avc(record: bytes) -> str:
    return f"avc1.{record[1:4].hex()}"


def _hevc(record: bytes) -> str:
    profile = ("", "A", "B", "C")[record[1] >> 6] + str(record[1] & 31)
    compatible = int(f"{int.from_bytes(record[2:6]):032b}"[::-1], 2)
    level = f"{'H' if record[1] & 32 else 'L'}{record[12]}"
    constraints = "".join(f".{byte:02X}" for byte in record[6:12].rstrip(b"\0"))
    return f"hvc1.{profile}.{compatible:X}.{level}{constraints}"


def _av1(record: bytes) -> str:
    depth = 8 if not record[2] & 64 else 12 if record[2] & 32 else 10
    tier = "H" if record[2] & 128 else "M"
    return f"av01.{record[1] >> 5}.{record[1] & 31:02}{tier}.{depth:02}"


def _vp9(record: bytes) -> str:
    return f"vp09.{record[4]:02}.{record[5] or 10:02}.{record[6] >> 4:02}"
