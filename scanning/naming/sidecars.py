"""The files around a library's own media: sidecars, playlists, and what does not belong."""

import re

from ister.catalog.kinds import ItemKind, LibraryType
from ister.media.formats import FORMATS, Medium
from scanning.naming import advice
from scanning.naming.artwork import interpret_artwork
from scanning.naming.meanings import Cue, Meaning, Nfo, PlaylistFile, Subtitle

_NFO_SUBJECTS = {
    LibraryType.MOVIE: {"movie": ItemKind.MOVIE, "video_ts": ItemKind.MOVIE},
    LibraryType.SHOW: {"tvshow": ItemKind.SHOW, "season": ItemKind.SEASON},
    LibraryType.MUSIC: {"artist": ItemKind.PERSON, "album": ItemKind.ALBUM},
    LibraryType.BOOK: {
        "artist": ItemKind.PERSON,
        "author": ItemKind.PERSON,
        "album": ItemKind.BOOK,
        "book": ItemKind.BOOK,
    },
}
_THEME = re.compile(r"theme(?:[ ._-]?\d+)?", re.IGNORECASE)


def extensions_of(medium: Medium) -> frozenset[str]:
    return frozenset(extension for extension, known in FORMATS.items() if known.medium is medium)


def interpret_sidecar(library_type: LibraryType, folder: str, stem: str, extension: str) -> Meaning:
    medium = FORMATS[extension].medium if extension in FORMATS else Medium.OTHER
    if medium is Medium.IMAGE:
        return interpret_artwork(library_type, folder, stem)
    if medium is Medium.PLAYLIST:
        return PlaylistFile(stem)
    if medium is Medium.SUBTITLE and library_type in (
        LibraryType.MOVIE,
        LibraryType.SHOW,
        LibraryType.FOLDER,
    ):
        from scanning.naming.subtitles import interpret_track

        return interpret_track(Subtitle, folder, stem)
    if medium is Medium.AUDIO and library_type in (LibraryType.MOVIE, LibraryType.SHOW):
        from scanning.naming.subtitles import interpret_audio

        if _THEME.fullmatch(stem) or folder.lower().endswith(("theme-music", "/themes")):
            return advice.THEME
        if track := interpret_audio(folder, stem, extension):
            return track
    if extension == "nfo" and library_type in _NFO_SUBJECTS:
        subject = _NFO_SUBJECTS[library_type].get(stem.lower())
        return Nfo(subject=subject) if subject else Nfo(stem)
    if extension == "cue" and library_type == LibraryType.MUSIC:
        return Cue()
    return advice.unwanted(library_type, medium, extension)
