"""The kinds of HDR, and how to tell Dolby Vision that has no ordinary picture under it.

Profile 5 (and 10.0, in AV1) stores its own colours, which only its metadata for each scene turns
into RGB. Shown like any other video, it is purple and green. Profiles 7 and 8 are HDR10 or HLG
with additions, and count as those.
"""

import re
from typing import Any, BinaryIO

from ister.media.mp4 import codec_descriptions

HDR10, HLG, DOLBY_VISION = "hdr10", "hlg", "dolby-vision"
BY_TRANSFER = {16: HDR10, 18: HLG}
ONLY_THE_ORIGINAL = (
    "This is Dolby Vision profile 5, whose colours would be wrong in a conversion or a still. "
    "Play the original on a device with Dolby Vision, or add an HDR10 or SDR version."
)

# Matroska describes its tracks within this.
_HEAD_BYTES = 64 * 1024
# The configuration record: after its name and version 1 or 2, profile and level in two bytes, and
# four bits that say with what the picture is compatible. Zero is with nothing.
_RECORD = re.compile(rb"dv[cv]C(?:\x41\xed.{1,8}?)?[\1\2]\0[\x0a\x14].[\0-\x0f]", re.DOTALL)
# The start of a frame's metadata. Its own profile is zero only for those colours.
_METADATA = rb"\x19\x08\x09[\0-\x07]"
_METADATA_UNIT = re.compile(rb"\x7c\x01" + _METADATA)
_IPT_MATRIX = 15


def declares_own_colours(stream: BinaryIO) -> bool:
    """Return whether a file's header declares such Dolby Vision. The position is kept."""
    position = stream.tell()
    stream.seek(0)
    head = stream.read(_HEAD_BYTES)
    head = codec_descriptions(stream) if head[4:8] == b"ftyp" else head
    stream.seek(position)
    return _RECORD.search(head) is not None


def packet_has_own_colours(packet: bytes) -> bool:
    """Return whether an HEVC packet is of such Dolby Vision, which a remux may leave undeclared."""
    return _METADATA_UNIT.search(packet) is not None


def kind_of_frame(frame: Any) -> str | None:
    metadata = frame.side_data.get("DOVI_RPU_BUFFER")
    if frame.colorspace == _IPT_MATRIX or (metadata and re.match(_METADATA, bytes(metadata))):
        return DOLBY_VISION
    return BY_TRANSFER.get(frame.color_trc)
