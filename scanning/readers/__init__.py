"""A seekable stream in, its facts out. Each reader and its library load when first needed."""

import pkgutil
from collections.abc import Callable
from functools import cache
from typing import BinaryIO

from ister.catalog.kinds import FileRole
from ister.media.facts import Facts, UnreadableError
from ister.media.formats import Medium, extension_of, format_of
from ister.media.streams import Watching

_load = cache(pkgutil.resolve_name)
_NEVER_READ = (FileRole.IGNORED, FileRole.PLAYLIST)
_BY_MEDIUM_ALONE = frozenset((FileRole.TRACK, FileRole.EPISODE, FileRole.MOVIE))
_BY_ROLE: dict[str, str] = {
    FileRole.NFO: "nfo.read_nfo",
    FileRole.CUE: "cue.read_cue_sheet",
    FileRole.ARTWORK: "sidecars.read_picture",
    FileRole.AUDIO: "video.read_video",
    FileRole.BOOK: "documents.read_book",
    FileRole.VOLUME: "documents.read_volume",
}
_BY_MEDIUM = {
    Medium.AUDIO: "audio.read_audio",
    Medium.VIDEO: "video.read_video",
    Medium.IMAGE: "sidecars.read_picture",
    Medium.SUBTITLE: "sidecars.read_subtitles",
    Medium.DOCUMENT: "documents.read_document",
}
_BY_SUBTITLE_EXTENSION = {
    "sup": "sidecars.read_pgs",
    "idx": "sidecars.read_vobsub_index",
    "txt": "sidecars.read_text",
}
_BY_SIDE_FILE = {
    "opf": "side_files.read_opf",
    "metadata.json": "side_files.read_audiobookshelf",
    "desc.txt": "side_files.read_summary",
    "reader.txt": "side_files.read_narrators",
    "series.json": "side_files.read_mylar",
}
_BY_GAME_EXTENSION = {
    "sfo": "games.read_param_sfo",
    "acf": "games.read_steam_manifest",
    "m3u": "games.read_disc_list",
    "m3u8": "games.read_disc_list",
    "cue": "games.read_disc_cue",
    "gdi": "games.read_gdi",
}


def needs_reading(role: str, name: str) -> bool:
    """Say whether the file's content adds anything to what its path tells."""
    return _reader_name(role, name) is not None


def read(role: str, name: str, stream: BinaryIO) -> Facts:
    """Return the file's facts. Raises UnreadableError for bad content, OSError for an outage.

    Any other exception is a fault of Ister's or of its installation.
    """
    reader_name = _reader_name(role, name)
    if reader_name is None:
        return Facts()
    reader: Callable[[BinaryIO], Facts] = _load(f"{__name__}.{reader_name}")
    with Watching(stream) as watched:
        stream.seek(0)
        if not watched.read(1):
            raise UnreadableError("The file is empty. Copy it again, or delete it.")
        stream.seek(0)
        return reader(watched)


def _reader_name(role: str, name: str) -> str | None:
    if role in _BY_MEDIUM_ALONE:  # Most files.
        return _BY_MEDIUM.get(format_of(name).medium)
    if role == FileRole.GAME:
        return _BY_GAME_EXTENSION.get(extension_of(name))
    if role == FileRole.SUBTITLE and extension_of(name) in _BY_SUBTITLE_EXTENSION:
        return _BY_SUBTITLE_EXTENSION[extension_of(name)]
    if role == FileRole.CUE and extension_of(name) == "mpls":
        return "blu_ray.read_playlist"
    if role == FileRole.NFO and (extension := extension_of(name)) != "nfo":
        return _BY_SIDE_FILE.get(extension) or _BY_SIDE_FILE.get(name.rpartition("/")[2].lower())
    if role == FileRole.PLAYLIST and extension_of(name) == "strm":
        return "strm.read_strm"
    if role in _NEVER_READ:
        return None
    return _BY_ROLE.get(role) or _BY_MEDIUM.get(format_of(name).medium)
