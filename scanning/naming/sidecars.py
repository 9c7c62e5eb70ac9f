"""The files around a library's own media: sidecars, playlists, and what does not belong."""

from functools import lru_cache

from ister.catalog.kinds import ItemKind, LibraryType
from ister.media.formats import FORMATS, Medium
from scanning.naming.artwork import interpret_artwork
from scanning.naming.meanings import Cue, Ignored, Meaning, Nfo, PlaylistFile, Subtitle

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
_LIBRARIES_FOR = {
    Medium.VIDEO: "a movie, show or folder",
    Medium.AUDIO: "a music, book or folder",
    Medium.SUBTITLE: "a movie, show or folder",
    Medium.DOCUMENT: "a book or comic",
}
_ADVICE = {
    extension: advice
    for extensions, advice in {
        "iso img ifo bup bdmv mpls clpi": "Remux a video disc to MKV; a game needs a game library.",
        "rar zip 7z tar gz r00": "Unpack the archive.",
        "mobi azw azw3 kfx fb2 djvu lit doc docx rtf": "Convert it to EPUB or PDF.",
        "aa aax aaxc m4p": "It is copy-protected: use an unprotected copy.",
        "rm rmvb asf ogm wtv dvr-ms f4v mxf": "Remux it to MKV or MP4.",
        "avif jxl tbn cr2 nef arw dng": "Save it as JPEG or PNG.",
        "txt": "If it holds subtitles, rename it to .srt or .sub; until then only TVs get it.",
        "cbt cba": "Repack it as CBZ.",
    }.items()
    for extension in extensions.split()
}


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

        if track := interpret_audio(folder, stem, extension):
            return track
    if extension == "nfo" and library_type in _NFO_SUBJECTS:
        subject = _NFO_SUBJECTS[library_type].get(stem.lower())
        return Nfo(subject=subject) if subject else Nfo(stem)
    if extension == "cue" and library_type == LibraryType.MUSIC:
        return Cue()
    return _unwanted(library_type, medium, extension)


@lru_cache(256)
def _unwanted(library_type: LibraryType, medium: Medium, extension: str) -> Ignored:
    if not extension:
        return Ignored("extension", "The name has no extension. Add the right one, such as .mkv.")
    refusal = f"A {library_type} library does not read .{extension} files."
    if medium in _LIBRARIES_FOR:
        return Ignored("library-type", f"{refusal} Move it to {_LIBRARIES_FOR[medium]} library.")
    advice = _ADVICE.get(extension, "If it is media, convert it to a common format.")
    return Ignored("extension", f"{refusal} {advice}")
