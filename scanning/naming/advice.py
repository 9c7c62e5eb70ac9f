"""Why a library does not read a kind of file, and what to do about it, if anything."""

from functools import lru_cache

from ister.catalog.kinds import LibraryType
from ister.media.formats import Medium
from scanning.naming.meanings import Ignored

_LIBRARIES_FOR = {
    Medium.VIDEO: "a movie, show or folder",
    Medium.AUDIO: "a music, book or folder",
    Medium.DOCUMENT: "a book or comic",
}
_SUBTITLED = (LibraryType.MOVIE, LibraryType.SHOW, LibraryType.FOLDER)
_REMEDIES = {
    "iso img nrg mdf mds bin": "Remux a video disc to MKV; a game needs a game library.",
    "ifo bup bdmv mpls clpi": "It is part of a video disc, which needs a movie or show library.",
    "rar zip 7z tar gz r00": "If it holds media, unpack the archive.",
    "mobi azw azw3 kfx fb2 djvu lit doc docx": "If it is a book, add a copy as EPUB or PDF.",
    "aa aax aaxc m4p acsm": "It is copy-protected: use an unprotected copy.",
    "rm rmvb asf ogm wtv dvr-ms f4v mxf m2v evo": "Remux it to MKV or MP4.",
    "avif jxl cr2 cr3 nef arw dng orf raf rw2 psd": "Add a copy as JPEG or PNG.",
    "tbn": "To use this picture, add a copy with the extension .jpg.",
    "ttml dfxp usf stl scc": "To use these subtitles, add a copy as SRT.",
    "txt": "Notes can stay as they are. It is used if it holds subtitles and has a video's name.",
    "xspf wpl asx": "To use this playlist, add a copy as M3U.",
    "cbt cba": "Repack it as CBZ.",
}
# These belong where they are, and converting or moving them would do harm.
_COMPANIONS = {
    "lrc elrc": "Lyrics, which only a music library shows",
    "db sqlite sqlite3 db-wal db-shm db-journal itl itdb": "Another program's database",
    "json xml opf nfo yml yaml plist ini cfg abs vsmeta original_epub": "Another program's data",
    "md rtf diz htm html url webloc lnk": "A note or link that came with the media",
    "sfv md5 sha1 sha256 par2 srr ffp st5": "A checksum or repair file",
    "cue log accurip toc": "The record of how a disc was copied",
    "torrent nzb": "The record of a download",
    "edl bif chapters": "A player's own marks or previews",
    "xmp aae thm lrv pp3 dop": "A camera's or photo editor's data about the file beside it",
    "ttf otf ttc": "A font for subtitles",
    "sav srm state": "A saved game",
    "bak old orig nfo-orig": "A backup",
}
_UNKNOWN = "Leave it if another program put it there. If it is media, add a copy in a usual format."
_ADVICE = {extension: text for names, text in _REMEDIES.items() for extension in names.split()}
_PURPOSES = {extension: text for names, text in _COMPANIONS.items() for extension in names.split()}


def companion(purpose: str) -> Ignored:
    return Ignored("companion", f"{purpose}. Nothing to fix: leave it where it is.")


THEME = companion("A theme that other players play while you browse")


@lru_cache(256)
def unwanted(library_type: LibraryType, medium: Medium, extension: str) -> Ignored:
    if not extension:
        return Ignored("extension", "The name has no extension. If it is media, add the right one.")
    if extension == "txt" and library_type not in _SUBTITLED:
        return companion(_PURPOSES["md"])
    if extension in _PURPOSES:
        return companion(_PURPOSES[extension])
    if extension == "pdf":
        return companion("A booklet or manual, which only book and comic libraries show")
    if medium is Medium.SUBTITLE:
        return companion("Subtitles, which only videos use")
    refusal = f"A {library_type} library does not read .{extension} files."
    if medium is Medium.AUDIO and library_type in (LibraryType.MOVIE, LibraryType.SHOW):
        refusal = "Give a sound track its video's name. Music needs a music or folder library."
        return Ignored("library-type", refusal)
    if medium in _LIBRARIES_FOR:
        remedy = f"To use it, put it in {_LIBRARIES_FOR[medium]} library."
        return Ignored("library-type", f"{refusal} {remedy}")
    return Ignored("extension", f"{refusal} {_ADVICE.get(extension, _UNKNOWN)}")
