"""Show libraries: which episodes of which show a video holds."""

import re
from unicodedata import normalize

from ister.catalog.kinds import LibraryType
from ister.media.formats import Medium
from scanning.naming.discs import DISC_EXTENSIONS, disc_file, interpret_disc_structure
from scanning.naming.episode_numbers import (
    Marker,
    find_bare_number,
    find_date,
    find_episode_marker,
    find_full_marker,
    find_number_after_title,
)
from scanning.naming.episode_traits import episode_traits, series_named
from scanning.naming.extras import extras_category, in_sample_folder, interpret_side_video
from scanning.naming.folders import names_of
from scanning.naming.meanings import Episode, Extra, Ignored, Meaning
from scanning.naming.releases import Release, before_technical, parse_release
from scanning.naming.show_folders import ShowPlace, season_folder, show_place
from scanning.naming.sidecars import extensions_of, interpret_sidecar
from scanning.naming.text import (
    WORD_END,
    WORD_START,
    after_prefix,
    spaced,
    squeezed,
    without_group,
    without_trailing_tags,
)
from scanning.naming.versions import is_version_label, joined_label

_VIDEO = extensions_of(Medium.VIDEO)
_PART = re.compile(
    r"(?:^[ ._-]*(?:part|pt)[ ._]|[ ._-](?:part|pt|(?:cd|dis[ck]) ?))(\d)$", re.IGNORECASE
)
_CREDITLESS = re.compile(rf"{WORD_START}(?:NC(?:OP|ED)|(?<=- )(?:OP|ED|PV))\d*{WORD_END}")
_ALL_BRACKETED = re.compile(r"\[[^\]]+\] ?\[([^\]]+)\] ?\[(\d{1,3})(?:v\d)?\]")
_ABSOLUTE_NUMBER = re.compile(r" - \d{3,4}(?:-\d{3,4})?(?<!- 19\d\d)(?<!- 20\d\d)(?= - )")
_GROUP_AFTER_TAG = re.compile(r"(?<=\])-\w+$")
_HALF_EPISODE = re.compile(r"\.5(?![^\W_])")

_FIRST_YEAR = 1880  # A season with a higher number is a year.
_NO_NUMBER = Ignored(
    "no-episode-number",
    "The name has no episode number or date, so it is skipped unless an NFO of the same name "
    'numbers it. Add a number, as in "Show/Season 01/Show S01E02.mkv", '
    "or move the file to an Extras folder or a movie library.",
)
_NO_SHOW = Ignored(
    "no-show",
    'Neither the name nor a folder says which show this is. Move it to "Show/Season 01/".',
)


def interpret_file(folder: str, stem: str, extension: str) -> Meaning:
    if sample := in_sample_folder(folder):
        return sample
    if structure := interpret_disc_structure(folder, stem, extension):
        return structure
    if extension not in _VIDEO:
        return interpret_sidecar(LibraryType.SHOW, folder, stem, extension)
    if side_video := interpret_side_video(folder, stem):
        return side_video
    place = show_place(folder)
    on_disc = disc_file(f"{folder}/{stem}.{extension}") if extension in DISC_EXTENSIONS else None
    marker: Marker | None
    if on_disc:
        marker = place.marker or Marker("", "", None, ())
    else:
        # NFKC gives full-width letters their plain forms.
        marker = _find_marker(stem, place) or _find_marker(normalize("NFKC", stem), place)
    if (category := extras_category(folder)) and not (marker and marker.season == 0):
        return Extra(spaced(stem) or stem, category)
    if marker is None:
        return _unnumbered(stem, place)
    if marker.season is None and (marker.segment == ".5" or _HALF_EPISODE.match(marker.after)):
        return Extra(spaced(stem), "special")
    show = _show(place, marker.before) or _shelf_as_show(folder)
    if show is None:
        return _NO_SHOW
    return _episode(show, place, marker, on_disc.number if on_disc else place.disc)


def _episode(show: Release, place: ShowPlace, marker: Marker, disc: int | None) -> Episode:
    season = marker.season if marker.season is not None else place.season
    if marker.date and place.season is not None and place.season < _FIRST_YEAR:
        season = place.season
    series = series_named(marker.before, show, marker.season is None)
    title, part, label = _title_and_part(marker.after)
    is_tagged = "{" in marker.after or "db" in marker.after
    tags = parse_release(marker.after) if is_tagged else None
    if place.marker and place.marker.episodes == marker.episodes:
        part, disc = part or disc, None  # The folder is the episode's, so its discs are parts.
    traits = series.traits + episode_traits(title, marker.date, tags)
    if season is None and series.season:
        season, traits = series.season, traits[1:]
    return Episode(
        series.show.title,
        1 if season is None else season,
        marker.episodes,
        marker.date,
        series.show.year,
        title,
        part,
        series.show.tmdb_id,
        series.show.imdb_id,
        series.show.tvdb_id,
        series.show.title_with_year,
        joined_label(tags.edition if tags else None, label),
        marker.segment,
        disc if marker.season is None else None,
        traits,
    )


def _find_marker(stem: str, place: ShowPlace) -> Marker | None:
    name = without_group(stem)
    if fields := _ALL_BRACKETED.match(stem):
        stem = name = f"{fields[1]} - {fields[2]}"
    # Digits in the show's own title are never an episode's.
    rest = _after_show(name, place)
    text = name if rest is None else rest
    marker = find_full_marker(text)
    if marker is None and name is not stem:
        marker = find_full_marker(stem[: -len(name)])
    if marker is None:
        if _CREDITLESS.search(text):
            return None
        is_scene_name = " " not in stem and "[" not in stem and not stem.isdecimal()
        marker = (
            _first_of(find_date(text), find_episode_marker(text))
            or (place.marker and place.marker._replace(before=""))
            or find_bare_number(text, place.season, is_scene_name)
        )
    # A fansub's name, or one outside any show's folder, starts with the show: "86 - 05".
    starts_with_show = name is not stem or not (place.shows or place.season)
    if marker and rest is None and starts_with_show and not marker.date:
        return find_number_after_title(name) or marker
    if marker and rest is not None:
        return Marker(name[: -len(rest)] + marker.before, *marker[1:])
    return marker


def _after_show(name: str, place: ShowPlace) -> str | None:
    for show in place.shows:
        if (rest := after_prefix(name, show.title)) and not rest[0].isalnum():
            return rest
    return None


def _first_of(date: Marker | None, episode: Marker | None) -> Marker | None:
    if date and episode:
        return min(date, episode, key=lambda marker: len(marker.before))
    return date or episode


def _show(place: ShowPlace, prefix: str) -> Release | None:
    if place.is_show_certain or len(place.shows) == 1:
        return place.shows[0]
    named = parse_release(prefix)
    for show in place.shows:
        if squeezed(show.title) == squeezed(named.title):
            return show
    if place.shows:
        return place.shows[0]
    return named if named.title else None


def _shelf_as_show(folder: str) -> Release | None:
    """Use a sorting folder as the show if nothing else names one: "Drama/Season 1/01.mkv"."""
    names = [name for name in names_of(folder) if season_folder(name) is None]
    show = parse_release(names[-1]) if names else None
    return show if show and show.title else None


def _unnumbered(stem: str, place: ShowPlace) -> Extra | Ignored:
    if place.shows and stem.lower().endswith("trailer"):
        return Extra(spaced(stem), "trailer")
    if place.shows and (place.season == 0 or _CREDITLESS.search(stem)):
        return Extra(spaced(stem) or stem, "special" if place.season == 0 else "other")
    return _NO_NUMBER


def _title_and_part(after: str) -> tuple[str | None, int | None, str | None]:
    """Return the title, the part and the version's label that follow an episode's number."""
    if not after:
        return None, None, None
    label = None
    head, _, last = after.rpartition(" - ")
    if head and head.strip(" -0123456789") and "[" not in last and is_version_label(last):
        after, label = head, last
    text = before_technical(after)
    if absolute := _ABSOLUTE_NUMBER.match(text):
        text = text[absolute.end() :]
    if "]-" in text:
        text = _GROUP_AFTER_TAG.sub("", text)
    text = without_trailing_tags(f".{text}", "]}")[1:]
    part = _PART.search(text) if text[-1:].isdecimal() else None
    title = spaced(text[: part.start()] if part else text).lstrip(")] -")
    is_title = title.strip(".") not in ("", "END")
    return title if is_title else None, int(part[1]) if part else None, label or None
