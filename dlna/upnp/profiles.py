"""What a player is told about a format: its DLNA profile, MIME type and abilities."""

from dlna.upnp.brands import Brand
from dlna.upnp.objects import ITEM_CLASSES, Format
from ister.media.facts import Facts
from ister.media.formats import FORMATS, Medium
from ister.net import hls

THUMBNAIL_PX = 160
LARGE_PICTURE_PX = 4096
THUMBNAIL_FEATURES = f"DLNA.ORG_PN=JPEG_TN;DLNA.ORG_OP=01;DLNA.ORG_CI=1;DLNA.ORG_FLAGS={'00F':0<32}"
SOURCE_PROTOCOLS = ",".join(
    dict.fromkeys(
        f"http-get:*:{mime_type}:*"
        for mime_type in (
            *(each.mime_type for each in FORMATS.values() if each.medium in ITEM_CLASSES),
            hls.MIME_TYPE,
        )
    )
)

_STREAMING_FLAGS = "01700000"
_INTERACTIVE_FLAGS = "00F00000"
_PICTURE_PROFILES = (
    ("jpeg", 640, 480, "JPEG_SM"),
    ("jpeg", 1024, 768, "JPEG_MED"),
    ("jpeg", 4096, 4096, "JPEG_LRG"),
    ("png", 4096, 4096, "PNG_LRG"),
    ("gif", 1600, 1200, "GIF_LRG"),
)


def true_profile(mime_type: str, facts: Facts) -> str | None:
    """Name a profile only where the facts prove it: a wrong one makes TVs refuse the file.

    The MP4 and AAC profiles depend on codec levels, which a scan does not read.
    """
    if facts.width and facts.height and mime_type == f"image/{facts.format}":
        for image_format, width, height, profile in _PICTURE_PROFILES:
            if facts.format == image_format and facts.width <= width and facts.height <= height:
                return profile
    if facts.format in ("mpeg", "mpegts"):
        return _mpeg_profile(facts) if mime_type.startswith("video/") else None
    streams = facts.streams
    if len(streams) != 1 or not streams[0].sample_rate or not streams[0].channels:
        return None
    stream, rate, channels = streams[0], streams[0].sample_rate, streams[0].channels
    match mime_type, stream.codec:
        case "audio/mpeg", "mp3" if rate >= 16_000:
            return "MP3" if rate >= 32_000 else "MP3X"
        case "audio/ac3", "ac3" if rate >= 32_000 and channels <= 6:
            return "AC3"
        case "audio/x-ms-wma", "wmav1" | "wmav2" if stream.bit_rate and rate <= 48_000:
            return "WMABASE" if stream.bit_rate < 193_000 else "WMAFULL"
    return None


def _mpeg_profile(facts: Facts) -> str | None:
    video, audio = (
        next((stream for stream in facts.streams if stream.type == type_), None)
        for type_ in ("video", "audio")
    )
    if video is None or audio is None or not 0 < (video.width or 0) <= 1920:
        return None
    lines = video.height if (video.width or 0) <= 720 else "HD"
    if lines == "HD" and (video.height or 0) > 1088:
        return None
    match facts.format, video.codec, lines, audio.codec:
        case "mpeg", "mpeg2video", 576 | 288, "mp2" | "ac3" | "pcm_dvd":
            return "MPEG_PS_PAL"
        case "mpeg", "mpeg2video", 480 | 240, "mp2" | "ac3" | "pcm_dvd":
            return "MPEG_PS_NTSC"
        case "mpegts", "mpeg2video", 576 | 288, "mp2" | "ac3":
            return "MPEG_TS_SD_EU"
        case "mpegts", "mpeg2video", 480, "ac3":
            return "MPEG_TS_SD_NA"
        case "mpegts", "mpeg2video", "HD", "ac3":
            return "MPEG_TS_HD_NA"
        case "mpegts", "h264", _, "ac3":
            return "AVC_TS_HD_50_AC3"  # Sony's own, which its sets take at any frame rate.
    return None


def profile_for(file_format: Format, brand: Brand) -> str | None:
    profile = file_format.profile
    if profile is None or file_format.medium != Medium.VIDEO:
        return profile
    if not brand.video_profiles:
        return None
    if "_TS_" not in profile:
        return profile
    # The packets of an M2TS file each carry a time.
    return profile + {"m2ts": "_T", "mts": "_T"}.get(file_format.extension, "_ISO")


def mime_type_for(file_format: Format, brand: Brand) -> str:
    return brand.mime_by_extension.get(file_format.extension, file_format.mime_type)


def content_features(medium: Medium, profile: str | None, seekable: bool) -> str:
    """Return the last field of protocolInfo, which is also a header."""
    flags = _STREAMING_FLAGS if medium in (Medium.AUDIO, Medium.VIDEO) else _INTERACTIVE_FLAGS
    name = f"DLNA.ORG_PN={profile};" if profile else ""
    return f"{name}DLNA.ORG_OP=0{seekable:d};DLNA.ORG_CI=0;DLNA.ORG_FLAGS={flags:0<32}"
