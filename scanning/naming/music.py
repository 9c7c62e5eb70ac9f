"""Music libraries: artist and album from the folders, number and title from the file."""

import re
from functools import lru_cache
from typing import NamedTuple

from ister.catalog.kinds import LibraryType
from ister.media.formats import Medium
from scanning.naming.folders import (
    DISC_WORD,
    innermost_disc,
    is_shelf,
    names_above_discs,
    type_for_folder_name,
)
from scanning.naming.meanings import VARIOUS_ARTISTS, Lyrics, Meaning, Track
from scanning.naming.sidecars import extensions_of, interpret_sidecar
from scanning.naming.text import CACHED_FOLDERS, hyphenated, squeezed, unscored, word_set
from scanning.naming.track_names import split_track_name

_AUDIO = extensions_of(Medium.AUDIO)
_VARIOUS = frozenset({"va", "various", "variousartists"})
_RELEASE_KINDS = word_set(
    "albums studioalbums livealbums singles eps singleseps live compilations bootlegs remixes "
    "album ep single compilation mixtapes soundtracks demos others discography"
)
_YEAR = r"(?:1[6-9]|20)\d\d"
_DATE = rf"({_YEAR})(?:[-.]\d\d[-.]\d\d)?"
_BRACKETED_YEAR = re.compile(rf" ?[(\[]{_DATE}(?: ?[-–] ?(?:{_YEAR})?|, [^()\[\]]+)?[)\]]")
_LEADING_YEAR = re.compile(rf"^{_DATE}(?: ?[-–] ?|\. |_)(?!{_YEAR}$)(?=\S)")
_TRAILING_YEAR = re.compile(rf" - ({_YEAR})$")
_FORMAT_TAG = re.compile(
    r" ?(?:[(\[](?:[^()\[\]]{0,30}\b)?(?:flac|mp3|aac|alac|web|vinyl|v0|320|lossless|cd"
    r"|\d+ ?-?(?:bit|kbps|khz)|(?:16|24)-\d\d)\b[^()\[\]]{0,30}[)\]]|\{[^{}]*\}"
    r"|(?<=[)\]] )(?:flac|mp3)(?: ?@?\d{3} ?(?:kbps)?)?$)",
    re.IGNORECASE,
)
_DISC_SUFFIX = re.compile(rf"[ ,_-]+[(\[]?{DISC_WORD} ?(\d\d?)(?: of \d+)?[)\]]?$", re.IGNORECASE)
_SCENE_ALBUM = re.compile(rf"([^- ]+)-+([^- ]+)-(?:[^ ]+-)?({_YEAR})-\w+")
_VOLUME_FOLDER = re.compile(r"(?:vol(?:ume)?|part)[ ._]*(\d\d?)", re.IGNORECASE)


class _Place(NamedTuple):
    artist: str | None = None
    artist_year: int | None = None
    album: str | None = None
    year: int | None = None
    disc: int | None = None
    # A lone folder with a plain name: an album if its files are numbered, else an artist.
    is_ambiguous: bool = False


def interpret_file(folder: str, stem: str, extension: str) -> Meaning:
    if extension in ("lrc", "elrc"):
        return Lyrics(stem)
    if extension not in _AUDIO:
        return interpret_sidecar(LibraryType.MUSIC, folder, stem, extension)
    artist, artist_year, album, year, folder_disc, is_ambiguous = _place(folder)
    before, disc, number, title = split_track_name(
        stem if artist or album else hyphenated(stem), artist, album, folder_disc
    )
    if is_ambiguous and number is None:
        artist, album = album, None
    if before and (suffix := _DISC_SUFFIX.search(before)):
        before, disc = before[: suffix.start()], disc or int(suffix[1])
    performer = None
    if before and artist == VARIOUS_ARTISTS:
        credit = before.partition(" - ")[0]
        performer = None if squeezed(credit) in (*_VARIOUS, squeezed(album or "")) else credit
    elif before and artist is None and (album is None or " - " in before):
        named_artist, named_album, named_year = _album(before, None)
        artist = _credited(named_artist or before)
        if named_artist:
            album, year = named_album, named_year or year
    if " - " in title:
        credit, _, rest = title.partition(" - ")
        if artist == VARIOUS_ARTISTS and performer is None:
            performer, title = credit, rest
        elif artist and squeezed(credit) == squeezed(artist):
            title = rest.removeprefix(f"{album} - ")
        elif artist is None and album is None:
            artist, title = credit.strip() or None, rest
        elif artist and rest == artist:
            title = credit
    elif artist and " " not in stem and title.lower().startswith(f"{artist.lower()}-"):
        title = title[len(artist) + 1 :]
    title = title.strip() or stem
    return Track(title, artist, album, year, folder_disc or disc, number, artist_year, performer)


def _credited(name: str) -> str:
    return VARIOUS_ARTISTS if squeezed(name) in _VARIOUS else name


@lru_cache(CACHED_FOLDERS)
def _place(folder: str) -> _Place:
    names = names_above_discs(folder)
    disc = innermost_disc(folder)
    if len(names) > 2 and (volume := _VOLUME_FOLDER.fullmatch(names[-1])):
        disc = int(volume[1])
        names.pop()
    if not names or (len(names) == 1 and is_shelf(names[0])):
        return _Place()
    *above, name = names
    if len(above) > 1 and squeezed(above[-1]) in _RELEASE_KINDS:
        above.pop()
    name = _FORMAT_TAG.sub("", name) or name
    if suffix := _DISC_SUFFIX.search(name):
        name, disc = name[: suffix.start()], int(suffix[1])
        if len(above) > 1 and squeezed(name) in squeezed(above[-1]):
            name = _FORMAT_TAG.sub("", above.pop())
    is_initial = above and len(above[-1]) == 1 and name.upper().startswith(above[-1].upper())
    artist, artist_year = _artist(above[-1]) if above and not is_initial else (None, None)
    credit, album, year = _album(name, artist)
    if artist is None and credit:
        artist = _credited(credit)
    is_ambiguous = artist is None and year is None and disc is None
    return _Place(artist, artist_year, album or names[-1], year, disc, is_ambiguous)


@lru_cache(CACHED_FOLDERS)
def _artist(name: str) -> tuple[str | None, int | None]:
    if squeezed(name) in _VARIOUS:
        return VARIOUS_ARTISTS, None
    # A letter or another type's name can be a band: X, Television, The Books.
    if len(name) > 1 and is_shelf(name) and type_for_folder_name(name) in (None, LibraryType.MUSIC):
        return None, None
    name, year = _take_year(_BRACKETED_YEAR, name)
    return unscored(name.removesuffix(" Discography").rstrip(" -")) or None, year


def _album(name: str, artist: str | None) -> tuple[str | None, str, int | None]:
    """Return the artist that an album's folder credits, its title and its year."""
    if scene := _SCENE_ALBUM.fullmatch(name):
        return unscored(scene[1]), unscored(scene[2]), int(scene[3])
    name = unscored(name if artist else hyphenated(name))
    name, year = _take_year(_BRACKETED_YEAR, name)
    if year is None:
        name, year = _take_year(_LEADING_YEAR, name)
    credit, dash, rest = name.partition(" - ")
    is_credited = dash and (
        artist is None or squeezed(credit) == squeezed(artist) or squeezed(credit) in _VARIOUS
    )
    name = rest if is_credited else name
    if year is None:
        name, year = _take_year(_LEADING_YEAR, name)
    if year is None:
        name, year = _take_year(_TRAILING_YEAR, name)
    return credit if is_credited else None, name, year


def _take_year(pattern: re.Pattern[str], name: str) -> tuple[str, int | None]:
    match = pattern.search(name)
    rest = (name[: match.start()] + name[match.end() :]).strip(" -") if match else ""
    return (rest.replace(" - - ", " - "), int(match[1])) if match and rest else (name, None)
