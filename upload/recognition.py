"""The scan's decisions, in the words of the upload protocol."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ister.catalog.kinds import LibraryType
from ister.catalog.platforms import PLATFORMS, GameForm
from ister.media.formats import Medium, format_of
from ister.storage.names import legible, parent_of
from scanning import naming
from scanning.naming import meanings as m
from scanning.naming.folders import is_shelf
from scanning.naming.games import game_place
from scanning.naming.show_folders import show_place
from scanning.naming.text import squeezed
from upload.messages import IgnoreReason, Kind, Level, Recognition

_MARKERS = {GameForm.PS3_FOLDER: "PS3_GAME/PARAM.SFO", GameForm.STEAM: "appmanifest_<id>.acf"}
_TREE_FILE = Recognition(Kind.GAME_TREE_FILE)
_SIDECARS = {
    m.Artwork: Kind.IMAGE,
    m.Nfo: Kind.NFO,
    m.Subtitle: Kind.SUBTITLE,
    m.ExternalAudio: Kind.AUDIO,
}
_MEDIA = {Medium.IMAGE: Kind.IMAGE, Medium.AUDIO: Kind.AUDIO}


class Unwanted(NamedTuple):
    reason: IgnoreReason
    detail: str


def recognise(library_type: LibraryType, paths: Iterable[str]) -> dict[str, Recognition | Unwanted]:
    """Judge the paths of one plan together, since a game's files count only with its marker."""
    meanings = {path: naming.interpret(library_type, path) for path in paths}
    trees = {game.root for game in meanings.values() if isinstance(game, m.Game) and game.root}
    by_folder: dict[str, Recognition | Unwanted | None] = {}
    verdicts: dict[str, Recognition | Unwanted] = {}
    for path, meaning in meanings.items():
        if not isinstance(meaning, m.Ignored):
            verdicts[path] = _describe(meaning, path)
            continue
        folder = parent_of(path)
        if folder not in by_folder:
            by_folder[folder] = _judge_folder(library_type, legible(folder), trees)
        unsupported = Unwanted(IgnoreReason.UNSUPPORTED_FILE, meaning.reason)
        verdicts[path] = by_folder[folder] or unsupported
    return verdicts


def tree_of(marker: str) -> str:
    """Return the folder of the game that a marker stands for, as it is stored."""
    home = game_place(legible(parent_of(marker))).home
    return "/".join(marker.split("/")[: home.count("/") + 1])


def levels(
    library_type: LibraryType, tops: list[str], verdicts: Mapping[str, Recognition | Unwanted]
) -> dict[str, Level]:
    """Say what each of these sibling folders is taken for, by its place or by its files."""
    if library_type == LibraryType.GAME:
        return {top: _game_level(legible(top)) for top in tops}
    if library_type == LibraryType.SHOW:
        return {top: _show_level(legible(top)) for top in tops}
    found = dict.fromkeys(tops, Level.NONE)
    name_starts = tops[0].rfind("/") + 1 if tops else 0
    for path, verdict in verdicts.items():
        top = path[: max(path.find("/", name_starts), 0)]
        if found.get(top) is Level.NONE and isinstance(verdict, Recognition):
            found[top] = _level_by_file(library_type, legible(top), legible(path), verdict)
    return found


def _judge_folder(
    library_type: LibraryType, folder: str, trees: set[str]
) -> Recognition | Unwanted | None:
    """Return the verdict on a folder's ignored files, if it is the same for all."""
    names = folder.split("/")
    way = ["/".join(names[:depth]) for depth in range(1, len(names) + 1)]
    if not trees.isdisjoint(way):
        return _TREE_FILE
    if library_type == LibraryType.GAME:
        platform, home, game, inside = game_place(folder)
        in_game = (game or inside) and not naming.skip_folder(library_type, home)
        if platform and platform.form in _MARKERS and in_game:
            detail = f'The upload lacks "{home}/{_MARKERS[platform.form]}". Send it too.'
            return Unwanted(IgnoreReason.GAME_INCOMPLETE, detail)
    skipped = next((step for step in way if naming.skip_folder(library_type, step)), None)
    return Unwanted(IgnoreReason.FOLDER_NOT_SCANNED, skipped) if skipped else None


def _describe(it: m.Meaning, path: str) -> Recognition:
    match it:
        case m.Episode():
            return Recognition(Kind.MEDIA, it.show, it.year, it.season, it.episodes or None)
        case m.Track():
            return Recognition(
                Kind.AUDIO,
                it.title,
                it.year,
                disc=it.disc,
                track=it.number,
                artist=it.artist,
                album=it.album,
            )
        case m.Movie():
            return Recognition(Kind.MEDIA, it.title, it.year)
        case m.Book():
            return Recognition(
                Kind.EPUB, it.title, it.year, author=it.author, book=it.title, series=it.series
            )
        case m.Chapter():
            return Recognition(
                Kind.AUDIO,
                it.chapter_title,
                it.year,
                disc=it.disc,
                chapter=it.number,
                author=it.author,
                book=it.title,
                series=it.series,
            )
        case m.Volume():
            return Recognition(Kind.COMIC, it.title, it.year, series=it.series, volume=it.number)
        case m.Game():
            kind = Kind.GAME_MARKER if it.root else Kind.GAME
            platform = PLATFORMS[it.platform].api_name
            return Recognition(
                kind, it.title, it.year, disc=it.disc, platform=platform, form=it.form
            )
        case m.Extra() | m.Media():
            return Recognition(_MEDIA.get(format_of(path).medium, Kind.MEDIA), it.title)
    return Recognition(_SIDECARS.get(type(it), Kind.NONE))


def _game_level(folder: str) -> Level:
    platform, _, game, inside = game_place(folder)
    if platform is None:
        return Level.NONE
    if inside:
        return Level.GAME_TREE if platform.form in _MARKERS else Level.NONE
    return Level.GAME if game else Level.GAME_PLATFORM


def _show_level(folder: str) -> Level:
    place, above = show_place(folder), show_place(parent_of(folder))
    if naming.skip_folder(LibraryType.SHOW, folder) or place == above or not place.shows:
        return Level.NONE
    if place.marker:
        return Level.EPISODE
    return Level.SHOW if place.season is None else Level.SEASON


def _level_by_file(library_type: LibraryType, folder: str, path: str, file: Recognition) -> Level:
    name = folder.rpartition("/")[2]
    is_home = naming.home_folder(library_type, parent_of(path)) == folder
    if library_type == LibraryType.MOVIE:
        is_film = file.kind is Kind.MEDIA and is_home and not is_shelf(name)
        return Level.MOVIE if is_film else Level.NONE
    work, person = file.album or file.book, file.artist or file.author
    for level, title in (
        (Level.ALBUM, work if is_home else None),
        (Level.SERIES, file.series),
        (Level.ARTIST, person),
    ):
        if title and squeezed(title) in squeezed(name):
            return level
    return Level.NONE
