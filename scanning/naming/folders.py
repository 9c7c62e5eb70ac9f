"""Folders that name no title: those for discs, extras or pictures, and those that only sort."""

import re
from functools import lru_cache

from ister.catalog.kinds import LibraryType
from scanning.naming import words
from scanning.naming.numerals import CARDINAL, number_in
from scanning.naming.text import CACHED_FOLDERS, clean, squeezed, word_set

SUBTITLE_FOLDERS = frozenset({"sub", "subs", "subtitle", "subtitles", "vobsubs", "untertitel"})
BACKGROUND_FOLDERS = frozenset({"extrafanart", "extrathumbs", "backdrops", "fanart"})
PICTURE_FOLDERS = BACKGROUND_FOLDERS | word_set(
    "scan scans art artwork artworks cover covers booklet images pictures metadata"
)
EXTRA_FOLDERS = {
    folder: category
    for category, folders in {
        "trailer": "trailer trailers teasers",
        "featurette": "featurette featurettes",
        "behind-the-scenes": "behindthescenes makingof",
        "deleted-scene": "deletedscenes deleted",
        "interview": "interviews",
        "scene": "scenes",
        "short": "shorts",
        "clip": "clips backdrops",
        "other": "extra extras other others bonus bonusfeatures bonusdisc specialfeatures "
        "bloopers outtakes ncop nced",
    }.items()
    for folder in folders.split()
}
# Also the names of genres and shows, so they hold extras only in a title's own folder.
AMBIGUOUS_EXTRA_FOLDERS = frozenset({"shorts", "other", "others", "interviews", "clips", "scenes"})
_VIDEO_DISC_FOLDERS = frozenset({"videots", "bdmv", "stream"})
_SHELVES = word_set(
    "09 az all new old misc other others unsorted incoming downloads download complete "
    "completed torrents media library collection collections favorites favourites watched "
    "unwatched archive kids children family 4k uhd hd sd 720p 1080p 2160p flac mp3 lossless "
    "epub pdf action adventure animation animated biography classics comedy crime documentary "
    "documentaries drama fantasy fiction history horror mystery nonfiction reality romance "
    "scifi sciencefiction sitcom sitcoms thriller western blues classical country electronic "
    "folk hiphop jazz metal pop punk rap reggae rock soul soundtrack soundtracks compilations "
    "artists authors seasons toread unread"
)
_FOLDER_NAMES = {
    LibraryType.MOVIE: "movies movie films film filme filmer filmy filmes filmek películas "
    "peliculas pelis cinema elokuvat animemovies фильмы 电影 電影 映画 영화",
    LibraryType.SHOW: "tv tvshows tvshow tvseries television shows series serien serie serier "
    "séries serietv sériestv seriale seriály sarjat fernsehen anime cartoons сериалы 电视剧 電視劇 "
    "ドラマ アニメ 드라마",
    LibraryType.MUSIC: "music musik musique muziek musica música muzyka musiikki musikk hudba "
    "albums songs itunes музыка 音乐 音樂 音楽 음악",
    LibraryType.BOOK: "books ebooks audiobooks calibre calibrelibrary bücher buecher hörbücher "
    "hoerbuecher boeken luisterboeken livres livresaudio libros audiolibros libri audiolibri "
    "livros böcker ljudböcker książki книги аудиокниги 书籍 電子書籍 책",
    LibraryType.COMIC: "comics comic comicbooks graphicnovels manga mangas manhwa manhua bd "
    "bandesdessinées strips fumetti cómics quadrinhos komiksy комиксы манга 漫画 マンガ 만화",
    LibraryType.GAME: "games videogames retrogames roms emulation spiele spellen jeux juegos "
    "giochi jogos spel gry игры 游戏 ゲーム 게임",
    LibraryType.FOLDER: "photos photo pictures images fotos foto bilder afbeeldingen dcim camera "
    "cameraroll homevideos homemovies familyvideos musicvideos recordings playlists iptv "
    "podcasts фото 照片 写真 사진",
}
_TYPES_BY_NAME = {name: type for type, names in _FOLDER_NAMES.items() for name in names.split()}
_QUALIFIERS = re.compile(
    r"\b(?:my|our|all|the|new|old|kids?'?s?|4k|uhd|hd|3d|1080p|2160p|library|collection|\d\d?)\b"
)

DISC_WORD = rf"(?:{words.DISC}|digital[ ]media|vinyl|lp)"
_DISC_FOLDER = re.compile(
    rf"""[(\[]? (?:(?:7|10|12)"?[ ](?=vinyl) | enhanced[ ] | hybrid[ ] | shm-)?
        (?:{DISC_WORD}|sacd|cassette) [ ._\#-]* (\d{{1,3}}|{CARDINAL}) (?![^\W_])
      | side[ ]([a-h])$""",
    re.IGNORECASE | re.VERBOSE,
)
_HAS_YEAR = re.compile(r"[(\[ .](?:19|20)\d\d(?:[)\].]|$)")
_ENDS_IN_NUMBER = re.compile(r"\d\)?$")


def type_for_folder_name(name: str) -> LibraryType | None:
    """Return the type that a name such as "Movies", "TV Shows" or "Hörbücher" tells."""
    return _TYPES_BY_NAME.get(squeezed(_QUALIFIERS.sub("", clean(name).lower().replace("_", " "))))


def disc_number(name: str) -> int | None:
    """Return the number of a folder such as "CD1", "Disc 2 - Live" or "Side B"."""
    match = _DISC_FOLDER.match(name)
    if match is None:
        return None
    return number_in(match[1]) if match[1] else ord(match[2].lower()) - ord("a") + 1


@lru_cache(CACHED_FOLDERS)
def is_shelf(name: str) -> bool:
    """Tell whether a folder only sorts titles: by letter, genre, format or kind of media."""
    is_initial = len(name) == 1 and name.isascii()
    return is_initial or squeezed(name) in _SHELVES or type_for_folder_name(name) is not None


def names_of(folder: str) -> list[str]:
    return [name for part in clean(folder).split("/") if (name := part.strip()) not in ("", ".")]


def names_above_discs(folder: str) -> list[str]:
    """Return the folder names without the discs at the end. "Covers" stays: it may be a title."""
    names = names_of(folder)
    while len(names) > 1 and disc_number(names[-1]) is not None:
        names.pop()
    return names


def innermost_disc(folder: str) -> int | None:
    discs = (disc_number(name) for name in reversed(names_of(folder)[1:]))
    return next((disc for disc in discs if disc is not None), None)


@lru_cache(CACHED_FOLDERS)
def title_folder(library_type: LibraryType, folder: str) -> str:
    """Return the path without its last folders of discs, extras, subtitles or pictures."""
    parts = folder.split("/")
    holds_video = library_type in (LibraryType.MOVIE, LibraryType.SHOW)
    if holds_video or library_type == LibraryType.FOLDER:
        parts = parts[: _subtitles_depth(parts)]
    if holds_video:
        parts = parts[: extras_depth(parts)]
    if library_type != LibraryType.FOLDER:
        while len(parts) > 1 and _belongs_to_parent(library_type, parts):
            parts.pop()
    return "/".join(parts)


def extras_depth(names: list[str]) -> int | None:
    """Return which of the folders holds extras, if any. At the top it would belong to no title."""
    depth = None
    for index in range(len(names) - 1, 0, -1):
        name, parent = squeezed(names[index]), names[index - 1]
        if name in EXTRA_FOLDERS:
            is_owned = _is_title_or_season(parent) or not (
                is_shelf(parent) or (name in AMBIGUOUS_EXTRA_FOLDERS and index < len(names) - 1)
            )
            depth = index if is_owned else depth
        elif depth is None and _HAS_YEAR.search(names[index]):
            break
    return depth


def _is_title_or_season(name: str) -> bool:
    return bool(_HAS_YEAR.search(name) or _ENDS_IN_NUMBER.search(name))


def _subtitles_depth(parts: list[str]) -> int | None:
    nearest = range(max(len(parts) - 2, 0), len(parts))
    return next((index for index in nearest if parts[index].lower() in SUBTITLE_FOLDERS), None)


def _belongs_to_parent(library_type: LibraryType, parts: list[str]) -> bool:
    name = squeezed(parts[-1])
    is_of_disc = name in _VIDEO_DISC_FOLDERS or parts[-2].lower() == "bdmv"
    if is_of_disc and library_type in (LibraryType.MOVIE, LibraryType.SHOW):
        return True
    if name in PICTURE_FOLDERS:
        # Right below an artist or author, "Covers" or "Art" is as likely to be a title.
        return library_type not in (LibraryType.MUSIC, LibraryType.BOOK) or (
            len(parts) > 2 or name in ("scans", "artwork", "metadata", "extrafanart")
        )
    return disc_number(parts[-1]) is not None
