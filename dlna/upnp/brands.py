"""How players differ, as one table."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True, slots=True, eq=False)
class Brand:
    name: str
    # Searched for in the headers that name a client.
    pattern: str
    mime_by_extension: Mapping[str, str] = field(default_factory=dict)
    # Lists MPEG files only if they name a DLNA profile. Other players do better without.
    video_profiles: bool = False
    subtitle_mime: str = "text/srt"
    subtitle_resources: bool = True
    # sec:CaptionInfoEx and the bookmark in sec:dcmInfo.
    samsung_elements: bool = False
    # sec:ProductCap in the description, which TVs need and Blu-ray players choke on.
    samsung_capabilities: bool = False
    bookmark_unit_ms: int = 1000
    # The Content-Length to claim for a live stream, for players that insist on one.
    assumed_length: int | None = None
    subtitle_attributes: bool = False
    dot_in_subtitled_titles: bool = False
    # Sends the same sort criteria for every listing, whatever the server can do.
    fixed_sort: bool = False
    poses_as_windows: bool = False
    escapes_apostrophes: bool = False
    ascii_only: bool = False


GENERIC = Brand("Other", "")

_AVI = {"avi": "video/avi", "divx": "video/avi"}
_SAMSUNG = Brand(
    "Samsung",
    r"SEC_HHP_(?!\[PC\])|SamsungWiselinkPro",
    {"mkv": "video/x-mkv", "flac": "audio/x-flac"},
    subtitle_mime="smi/caption",
    samsung_elements=True,
    assumed_length=2**30,
)
_SAMSUNG_TV = replace(
    _SAMSUNG,
    name="Samsung TV",
    pattern=r"SEC_HHP_ ?\[?TV|SEC_HHP_Samsung .* TV",
    samsung_capabilities=True,
)
_SONY_STREAMS = {
    "ts": "video/mpeg",
    "m2ts": "video/vnd.dlna.mpeg-tts",
    "mts": "video/vnd.dlna.mpeg-tts",
}
_STREAMS = ("ts", "m2ts", "mts")
_DIVX = dict.fromkeys(("avi", "divx"), "video/divx")

# The first match wins.
BRANDS = (
    replace(
        _SAMSUNG_TV,
        name="Samsung Q TV",
        pattern=r"SEC_HHP_(\[TV\] ?)?(Samsung )?Q",
        bookmark_unit_ms=1,
    ),
    _SAMSUNG_TV,
    replace(_SAMSUNG, name="Samsung Blu-ray", pattern=r"SEC_HHP_ ?\[?(BD|HTS?)"),
    replace(_SAMSUNG, samsung_capabilities=True),
    Brand(
        "LG", r"LGE_DLNA_SDK", dict.fromkeys(_STREAMS, "video/mpeg"), dot_in_subtitled_titles=True
    ),
    Brand(
        "Panasonic",
        r"Panasonic",
        dict.fromkeys(_STREAMS, "video/vnd.dlna.mpeg-tts"),
        subtitle_attributes=True,
        fixed_sort=True,
    ),
    Brand("PlayStation 3", r"PLAYSTATION ?3", _SONY_STREAMS | _DIVX),
    Brand(
        "Sony Blu-ray",
        r'mv="2\.0"',
        _SONY_STREAMS | _DIVX | dict.fromkeys(("mkv", "mpg", "mpeg", "mpe", "vob"), "video/divx"),
    ),
    Brand("Sony", r"BRAVIA|Sony", _SONY_STREAMS, video_profiles=True),
    Brand("Xbox 360", r"Xbox/", _AVI, subtitle_resources=False, poses_as_windows=True),
    Brand("Kodi", r"Kodi|XBMC|Platinum/", _AVI),
    Brand("Windows", r"Windows-Media-Player|Microsoft-DLNA|FDSSDP", _AVI),
    Brand("BubbleUPnP", r"BubbleUPnP"),
    Brand("VLC", r"VLC"),
    Brand("Bose", r"Allegro-Software-WebClient/5\.40b1", escapes_apostrophes=True),
    Brand("Yamaha", r"KnOS/3\.2", ascii_only=True),
    Brand("Internet radio", r"IR 500/1\.0", subtitle_resources=False),
)

_PATTERNS = [(re.compile(brand.pattern), brand) for brand in BRANDS]


def recognize(client_names: str) -> Brand | None:
    return next((brand for pattern, brand in _PATTERNS if pattern.search(client_names)), None)
