"""What a picture shows, and how good a choice it is."""

import re

from ister.catalog.kinds import ImageType, ItemKind, LibraryType
from scanning.naming.folders import BACKGROUND_FOLDERS
from scanning.naming.meanings import Artwork, Ignored
from scanning.naming.text import optional_int, word_list

# Best first: a word's position is its rank.
_COVER_WORDS = word_list(
    "poster cover folder front albumart album default movie show jacket boxart"
)
_BACKGROUND_WORDS = word_list("background backdrop fanart art landscape thumb thumbnail")
_UNUSED_WORDS = word_list("banner logo clearlogo clearart disc discart cdart keyart characterart")
_PORTRAIT_WORDS = ("artist", "author")
_BACK_WORDS = word_list("back rear inlay inside tray booklet cd disc matrix spine obi logo banner")

_RANK_NUMBERED = 20
_RANK_WORD_IN_NAME = 40
_RANK_ANY_PICTURE = 60
_RANK_BACK = 80

_KIND = "|".join((*_COVER_WORDS, *_BACKGROUND_WORDS, *_UNUSED_WORDS, *_PORTRAIT_WORDS))
_NAMED = re.compile(rf"(?:(.+?)(?: - |[-._]))??({_KIND})[ _-]?(\d{{1,3}})?", re.IGNORECASE)
_SEASON = re.compile(r"season[ ._-]?(?:(\d{1,4})|(specials)|(all))", re.IGNORECASE)
_WORDS = re.compile(r"[^\W\d_]+")
_TRACK_NAME = re.compile(r"\d\d(?:-\d\d)?(?: - |\. )\S")

_UNUSED = Ignored(
    "unused-artwork",
    "Only covers and backgrounds are shown. To use this picture, name it poster or background.",
)
_LOOSE_PAGE = Ignored("loose-page", "A loose page. Pack the volume's pages into one CBZ file.")


def interpret_artwork(library_type: LibraryType, folder: str, stem: str) -> Artwork | Ignored:
    holds_video = library_type in (LibraryType.MOVIE, LibraryType.SHOW)
    named = _NAMED.fullmatch(stem)
    owner, word = (named[1], named[2].lower()) if named else (stem, "")
    # Only as a whole name do these words say what a picture is: "The.Truman.Show.jpg".
    if named and owner and word in ("movie", "show", "album", "default", "art", *_PORTRAIT_WORDS):
        named, owner, word = None, stem, ""
    if word in _UNUSED_WORDS and library_type != LibraryType.MUSIC:
        return _UNUSED
    image_type, rank = _type_and_rank(word, holds_video)
    if named and named[3]:
        rank += _RANK_NUMBERED
    if library_type == LibraryType.SHOW and (season := _SEASON.fullmatch(owner or "")):
        if season[3]:
            return Artwork(image_type, subject=ItemKind.SHOW, rank=_RANK_ANY_PICTURE)
        number = optional_int(season[1]) or 0
        return Artwork(image_type, subject=ItemKind.SEASON, season=number, rank=rank)
    if word in _PORTRAIT_WORDS:
        return Artwork(image_type, subject=ItemKind.PERSON)
    if folder.rpartition("/")[2].lower() in BACKGROUND_FOLDERS:
        return Artwork(ImageType.BACKGROUND, rank=_RANK_ANY_PICTURE)
    if named and word not in _UNUSED_WORDS and (holds_video or not owner):
        return Artwork(image_type, owner, rank=rank)
    if holds_video:
        # A picture named after an episode is a still from it.
        is_still = library_type == LibraryType.SHOW
        return Artwork(ImageType.BACKGROUND if is_still else ImageType.COVER, stem, rank=rank)
    return _freely_named(library_type, stem, owner if word else None)


def _type_and_rank(word: str, holds_video: bool) -> tuple[ImageType, int]:
    if word in _COVER_WORDS:
        return ImageType.COVER, _COVER_WORDS.index(word)
    if word in _BACKGROUND_WORDS and (holds_video or word not in ("thumb", "thumbnail", "art")):
        return ImageType.BACKGROUND, _BACKGROUND_WORDS.index(word)
    return ImageType.COVER, len(_COVER_WORDS)


def _freely_named(library_type: LibraryType, stem: str, owner: str | None) -> Artwork | Ignored:
    """Rank a picture beside an album, book, comic or game by the words in its name."""
    words = _WORDS.findall(stem.lower())
    is_background = any(word in ("background", "backdrop", "fanart") for word in words)
    image_type = ImageType.BACKGROUND if is_background else ImageType.COVER
    if any(word in _BACK_WORDS for word in words) and "front" not in words:
        rank = _RANK_BACK
    elif any(word in _COVER_WORDS[:5] or word.startswith("albumart") for word in words):
        rank = _RANK_WORD_IN_NAME + ("small" in stem.lower())
    else:
        rank = _RANK_ANY_PICTURE
    if library_type == LibraryType.MUSIC:
        return Artwork(image_type, stem if _TRACK_NAME.match(stem) else None, rank=rank)
    if library_type == LibraryType.COMIC and words in ([], ["p"], ["page"], ["img"]):
        return _LOOSE_PAGE
    is_only_kind = all(word in _COVER_WORDS or word in _BACK_WORDS for word in words)
    return Artwork(image_type, None if words and is_only_kind else owner or stem, rank=rank)
