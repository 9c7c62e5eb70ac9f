"""The file extensions that Ister knows, with their kind and MIME type."""

from dataclasses import dataclass
from enum import StrEnum


class Medium(StrEnum):
    VIDEO = "video"
    AUDIO = "audio"
    IMAGE = "image"
    SUBTITLE = "subtitle"
    PLAYLIST = "playlist"
    DOCUMENT = "document"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Format:
    medium: Medium
    mime_type: str


_EXTENSIONS = {
    Medium.VIDEO: {
        "video/mp4": "mp4 m4v",
        "video/x-matroska": "mkv",
        "video/webm": "webm",
        "video/x-msvideo": "avi divx",
        "video/quicktime": "mov",
        "video/mpeg": "mpg mpeg mpe vob",
        "video/mp2t": "ts m2ts mts",
        "video/x-ms-wmv": "wmv",
        "video/x-flv": "flv",
        "video/3gpp": "3gp",
        "video/3gpp2": "3g2",
        "video/ogg": "ogv",
    },
    Medium.AUDIO: {
        "audio/mpeg": "mp3 mp2 mp1 mpa",
        "audio/flac": "flac",
        "audio/mp4": "m4a m4b m4r",
        "audio/aac": "aac adts",
        "audio/wav": "wav bwf rf64",
        "audio/x-ms-wma": "wma",
        "audio/ogg": "ogg oga opus spx",
        "audio/aiff": "aiff aif aifc",
        "audio/ac3": "ac3",
        "audio/vnd.dts": "dts",
        "audio/x-ape": "ape",
        "audio/x-wavpack": "wv",
        "audio/x-musepack": "mpc mp+ mpp",
        "audio/x-dsf": "dsf",
        "audio/x-matroska": "mka",
        "audio/webm": "weba",
        "audio/x-dff": "dff",
        "audio/x-tta": "tta",
        "audio/x-tak": "tak",
        "audio/x-shorten": "shn",
        "audio/x-caf": "caf",
        "audio/x-w64": "w64",
        "audio/basic": "au snd",
        "audio/amr": "amr",
        "audio/amr-wb": "awb",
        "audio/eac3": "eac3 ec3",
        "audio/vnd.dts.hd": "dtshd",
        "audio/vnd.dolby.mlp": "mlp thd",
        "audio/x-oma": "oma aa3",
        "audio/x-realaudio": "ra",
        "audio/x-voc": "voc",
    },
    Medium.IMAGE: {
        "image/jpeg": "jpg jpeg",
        "image/png": "png",
        "image/gif": "gif",
        "image/bmp": "bmp",
        "image/tiff": "tif tiff",
        "image/webp": "webp",
        "image/heic": "heic hif",
        "image/heif": "heif",
    },
    Medium.SUBTITLE: {
        "application/x-subrip": "srt",
        "text/vtt": "vtt",
        "text/x-ssa": "ass ssa",
        "text/plain": "sub",
        "application/x-sami": "smi",
        "application/x-pgs": "sup",
        "application/x-vobsub": "idx",
    },
    Medium.PLAYLIST: {
        "audio/x-mpegurl": "m3u",
        "application/vnd.apple.mpegurl": "m3u8",
        "audio/x-scpls": "pls",
        "text/uri-list": "strm",
    },
    Medium.DOCUMENT: {
        "application/epub+zip": "epub",
        "application/pdf": "pdf",
        "application/vnd.comicbook+zip": "cbz",
        "application/vnd.comicbook-rar": "cbr",
        "application/x-cb7": "cb7",
    },
}

FORMATS = {
    extension: Format(medium, mime_type)
    for medium, types in _EXTENSIONS.items()
    for mime_type, extensions in types.items()
    for extension in extensions.split()
}
HEIF_TYPES = ("image/heic", "image/heif")  # TVs and most browsers get these as JPEG.
UNKNOWN_FORMAT = Format(Medium.OTHER, "application/octet-stream")


def extension_of(name: str) -> str:
    """Return the extension in lower case without its dot, or "" if there is none."""
    _, dot, extension = name.rpartition(".")
    return extension.lower() if dot and "/" not in extension else ""


def format_of(name: str) -> Format:
    return FORMATS.get(extension_of(name), UNKNOWN_FORMAT)
