"""Game libraries: a platform folder, then a file or a folder for each game."""

import re
from functools import lru_cache
from typing import NamedTuple

from ister.catalog.kinds import LibraryType
from ister.catalog.platforms import PLATFORMS, GameForm, Platform
from ister.media.formats import Medium
from scanning.naming.artwork import interpret_artwork
from scanning.naming.folders import PICTURE_FOLDERS, disc_number, is_shelf
from scanning.naming.meanings import Game, Ignored, Meaning
from scanning.naming.sidecars import extensions_of
from scanning.naming.text import (
    CACHED_FOLDERS,
    YEAR,
    article_first,
    clean,
    squeezed,
    unscored,
    without_group,
    without_trailing_tags,
    word_set,
)

_PICTURES = extensions_of(Medium.IMAGE)
_PLATFORMS_BY_FOLDER = {
    squeezed(name): platform for platform in PLATFORMS.values() for name in platform.folder_names
}
_MAKERS = ("nintendo", "sony", "sega", "microsoft")
_ABOVE_PLATFORMS = word_set(
    "roms games consoles handhelds library emulation retroarch retropie nointro redump tosec"
).union(_MAKERS)
_SHELVES = word_set(
    "usa us europe eu japan jp world pal ntsc hacks homebrew translations wbfs iso isos"
)
_PS3_SYSTEM_FOLDERS = frozenset({"PS3_GAME", "PS3_UPDATE", "PS3_EXTRA", "USRDIR", "TROPDIR"})
_STEAM_MANIFEST = re.compile(r"appmanifest_(\d+)", re.IGNORECASE)
_COLLECTION_SUFFIX = re.compile(r"(?:roms|games|isos|nkitrvz)$")
_ARTWORK_NAME = re.compile("cover|folder|poster|background", re.IGNORECASE)

_IN_TREE = Ignored(
    "game-tree", "Part of a game's own files, which are served with the game. Nothing to fix."
)
_SUBFOLDER = Ignored(
    "game-subfolder",
    "Folders inside a game's folder are not read. Move the game's file up into its folder.",
)
_BIOS = Ignored("bios", "A console's BIOS, not a game. Nothing to fix.")
_NO_PLATFORM = Ignored(
    "no-platform", 'The file is in no platform folder. Move it into one, as in "snes/Title.sfc".'
)
_PS3_LAYOUT = Ignored(
    "game-layout",
    'A PS3 game is found by "ps3/Title/PS3_GAME/PARAM.SFO", in those capitals. '
    "Unpack or rename it to that.",
)
_FIRST_TAG = re.compile(r"(?<=.)[(\[]")
_YEAR_TAG = re.compile(rf"[(\[]({YEAR})(?:-[\dx]{{2}}){{0,2}}[)\]]")
_REGION_TAG = re.compile(
    r"\((?:USA|Europe|Japan|World|Asia|Korea|Australia|Germany|France|Spain|Italy|Brazil|PAL|NTSC"
    r"|US|EU|JP|[UEJW]{1,3})[,)-]|\[!\]"
)
_DISC = re.compile(r"(?:^|[ _(\[-]+)(?:dis[ck]|cd)[ _]?(\d\d?|[A-D])(?![^\W_])", re.IGNORECASE)
_SUFFIX = re.compile(r"(?:[ _-]+track ?\d+| v\d+\.\d[\w.]*|\.nkit)$", re.IGNORECASE)
_RELEASE_NUMBER = re.compile(rf"^(?!{YEAR})\d{{4}} - |^[A-Z]{{4}}[_-]?\d{{3}}\.?\d\d(?:\.| - |-)")


class GamePlace(NamedTuple):
    """`home` is the game's folder or else the innermost one; `inside` leads on from there."""

    platform: Platform | None
    home: str
    game: str | None = None
    inside: tuple[str, ...] = ()


def skip_game_folder(folder: str) -> Ignored | None:
    platform, _, _, inside = game_place(folder)
    if not inside:
        return None
    if platform is None:
        return Ignored(
            "unknown-platform",
            f'"{inside[0]}" is no known platform. Rename it to one of: {", ".join(PLATFORMS)}.',
        )
    if platform.form is GameForm.PS3_FOLDER:
        *wrapper, name = inside
        leads_to_marker = (not wrapper and name not in _PS3_SYSTEM_FOLDERS) or (
            name == "PS3_GAME" and len(wrapper) < 2 and _PS3_SYSTEM_FOLDERS.isdisjoint(wrapper)
        )
        return None if leads_to_marker else _IN_TREE
    if platform.form is GameForm.STEAM:
        return None if [name.lower() for name in inside] == ["steamapps"] else _IN_TREE
    is_satellite = disc_number(inside[0]) is not None or inside[0].lower() in PICTURE_FOLDERS
    return None if is_satellite and len(inside) == 1 else _SUBFOLDER


def interpret_file(folder: str, stem: str, extension: str) -> Meaning:
    place = game_place(folder)
    platform = place.platform
    if platform is None:
        return _NO_PLATFORM
    if platform.form in (GameForm.PS3_FOLDER, GameForm.STEAM):
        return _tree_file(platform, place, stem, extension)
    if extension in _PICTURES:
        return interpret_artwork(LibraryType.GAME, folder, stem)
    if stem.lower().endswith(".tar"):
        stem, extension = stem[:-4], f"tar.{extension}"
    is_companion = extension in platform.companion_extensions
    if not is_companion and extension not in platform.entry_extensions:
        return Ignored(
            "extension",
            f"A {platform.id} game is a .{', .'.join(platform.entry_extensions)} file. "
            "If this is a game, convert it or move it to its own platform's folder.",
        )
    if stem.startswith("[BIOS]"):
        return _BIOS
    named = game = parse_game_name(stem)
    if place.game:
        home = parse_game_name(place.game)
        # "RPG/Chrono Trigger (USA).sfc": a dump's full name outranks a folder that only sorts.
        is_sorting = named.is_dump and not (home.year or home.is_dump)
        game = named if is_sorting and squeezed(home.title) != squeezed(named.title) else home
    disc = named.disc or (disc_number(place.inside[0]) if place.inside else game.disc)
    form = platform.form_of(extension)
    return Game(platform.id, game.title, form, game.year or named.year, disc, is_companion)


def _tree_file(platform: Platform, place: GamePlace, stem: str, extension: str) -> Meaning:
    if extension in _PICTURES and place.game and not place.inside and _ARTWORK_NAME.search(stem):
        return interpret_artwork(LibraryType.GAME, place.home, stem)
    if platform.form is GameForm.STEAM:
        manifest = _STEAM_MANIFEST.fullmatch(stem)
        if manifest is None or extension != "acf":
            return _IN_TREE
        if place.game is None:
            return Game(platform.id, f"Steam app {manifest[1]}", platform.form, root=place.home)
    elif (stem, extension, place.inside[-1:]) != ("PARAM", "sfo", ("PS3_GAME",)):
        is_misplaced = extension in ("sfo", "iso", "pkg", "zip", "7z", "rar") or not place.game
        return _PS3_LAYOUT if is_misplaced else _IN_TREE
    game = parse_game_name(place.game or stem)
    return Game(platform.id, game.title, platform.form, game.year, root=place.home)


@lru_cache(CACHED_FOLDERS)
def game_place(folder: str) -> GamePlace:
    parts = folder.split("/")
    names = [clean(part) for part in parts]
    depth = 0
    while depth < len(names) and (
        names[depth] in ("", ".") or squeezed(names[depth]) in _ABOVE_PLATFORMS
    ):
        depth += 1
    platform = _platform(names[depth]) if depth < len(names) else None
    if platform is None:
        return GamePlace(None, folder, inside=tuple(names[depth:]))
    depth += 1
    while depth < len(names) and _is_shelf(platform, names[depth]):
        depth += 1
    if depth == len(names):
        return GamePlace(platform, folder)
    if platform.form is GameForm.STEAM and names[depth - 1].lower() == "steamapps":
        return GamePlace(platform, "/".join(parts[:depth]), inside=("steamapps", *names[depth:]))
    return GamePlace(
        platform, "/".join(parts[: depth + 1]), names[depth], tuple(names[depth + 1 :])
    )


def _is_shelf(platform: Platform, name: str) -> bool:
    if platform.form is GameForm.STEAM:
        return name.lower() == "steamapps"
    if platform.form is GameForm.PS3_FOLDER:
        return name.lower() in ("games", "roms")
    return not name.strip() or is_shelf(name) or squeezed(name) in _SHELVES | PICTURE_FOLDERS


def _platform(name: str) -> Platform | None:
    """Match "snes", "Sega Saturn" or "Nintendo - Game Boy (Parent-Clone)"."""
    folded = _COLLECTION_SUFFIX.sub("", squeezed(without_trailing_tags(name)))
    spellings = (folded, *(folded.removeprefix(maker) for maker in _MAKERS))
    return next(filter(None, map(_PLATFORMS_BY_FOLDER.get, spellings)), None)


class GameName(NamedTuple):
    title: str
    year: int | None
    disc: int | None
    # A region tag proves that the name is a game's full name.
    is_dump: bool


@lru_cache(CACHED_FOLDERS)
def parse_game_name(name: str) -> GameName:
    """Split a title from the tags of No-Intro, Redump, GoodTools and TOSEC."""
    title = without_group(_RELEASE_NUMBER.sub("", name))
    disc = _DISC.search(title)
    ends = [match.start() for match in (disc, _FIRST_TAG.search(title)) if match]
    title = _SUFFIX.sub("", unscored(title[: min(ends, default=None)])).strip(" -")
    year = _YEAR_TAG.search(name)
    return GameName(
        article_first(title) or name,
        int(year[1]) if year else None,
        _disc_number(disc[1]) if disc else None,
        _REGION_TAG.search(name) is not None,
    )


def _disc_number(label: str) -> int:
    return int(label) if label.isdecimal() else ord(label.upper()) - ord("A") + 1
