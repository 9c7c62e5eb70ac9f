"""Which of our items another server's work is: by id, then by path, then by title.

Where a step finds several, the later steps choose among them. If several remain, none is taken.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ister.catalog.identity import title_key
from ister.catalog.kinds import ItemKind
from ister.catalog.stand_ins import MAX_LENGTH_DIFFERENCE_MS
from metadata.imports.index import MAX_COMPARED_NAMES, Index, Known, KnownFile, names_of
from metadata.imports.records import Work

MAX_NAMESAKES = 100  # More are not compared, which keeps the time linear.
MAX_EPISODES_IN_FILE = 50
NOT_FOUND = "it is in no library that this user sees"
AMBIGUOUS = "several items fit it equally well"
_LAST_BRACKET = re.compile(r" [(\[][^()\[\]]*[)\]]$")


class Match(NamedTuple):
    """The items that a work is. One file there may be several episodes or tracks here."""

    items: tuple[Known, ...] = ()
    file_id: int | None = None
    reason: str = ""  # Why there are none.


def find(index: Index, work: Work) -> Match:
    by_id = _by_id(index, work)
    stated = {item for item in by_id if _shares_stated_id(index, work, item)}
    files = _by_path(index, work)
    if stated:
        files = [file for file in files if not stated.isdisjoint(file.items)]
    if files and len({tuple(file.items) for file in files}) == 1:
        return Match(_named_part(index, work, files[0].items), files[0].pk)
    if work.last_number and work.number is not None and work.last_number > work.number:
        return _episode_range(index, work, range(work.number, work.last_number + 1))
    # An id that a provider only guessed counts for less than the path.
    found = {item for file in files for item in file.items} or stated or by_id
    if len(found) != 1:
        titled = _by_title(index, work)
        found = (found & titled or found) if found else titled
    if len(found) == 1:
        return Match(tuple(found))
    return Match(reason=AMBIGUOUS if found else NOT_FOUND)


def _by_id(index: Index, work: Work) -> set[Known]:
    found = (index.having("id", work.kind, scheme, value.lower()) for scheme, value in work.ids)
    return {
        item
        for items in found
        if len(items) <= MAX_NAMESAKES
        for item in items
        if not _ids_differ(index, work, item, guessed_too=False)
    }


def _shares_stated_id(index: Index, work: Work, item: Known) -> bool:
    return any(
        not index.ids.get((item.pk, scheme), {}).get(value.lower(), True)
        for scheme, value in work.ids
    )


def _ids_differ(index: Index, work: Work, item: Known, *, guessed_too: bool) -> bool:
    for scheme, value in work.ids if item.kind == work.kind != ItemKind.BOOK else ():
        ours = index.ids.get((item.pk, scheme), {})
        if ours and value.lower() not in ours and (guessed_too or not all(ours.values())):
            return True
    return False


def _by_path(index: Index, work: Work) -> list[KnownFile]:
    """Return the files whose paths end most like the work's. Each machine has its own roots."""
    names = names_of(work.path or "")
    for count in range(min(len(names), MAX_COMPARED_NAMES), 0, -1):
        if files := index.files.get("/".join(names[-count:])):
            if len(files) > MAX_NAMESAKES:
                break
            return [file for file in files if _is_same_file(index, work, file, names, count)]
    return []


def _is_same_file(index: Index, work: Work, file: KnownFile, names: list[str], shared: int) -> bool:
    """Say whether so many `shared` names are enough. "CD1/01.mp3" ends many paths."""
    item = file.items[0]
    if all(_ids_differ(index, work, one, guessed_too=False) for one in file.items):
        return False
    if shared == len(names) >= file.depth or shared >= max(file.depth, 3):
        return True
    owners: list[Known | None] = [item]
    if item.kind in (ItemKind.MOVIE, ItemKind.BOOK) and shared >= file.depth:
        return True
    if item.kind == ItemKind.EPISODE:
        owners = [index.parent(index.parent(item))]
    elif item.kind == ItemKind.TRACK:
        owners = [index.parent(item), index.person(index.parent(item))]
    elif item.kind == ItemKind.CHAPTER:
        owners = [index.parent(item)]
    said = (*names, *work.artists, work.album, work.show and work.show.title)
    words = f" {' '.join(title_key(text) for text in said if text)} "
    return all(f" {title_key(owner.name)} " in words for owner in owners if owner)


def _named_part(index: Index, work: Work, items: list[Known]) -> tuple[Known, ...]:
    """Return all that a file holds, unless the other server has split its cue sheet too."""
    if len(items) > 1 and work.kind == ItemKind.TRACK:
        title = title_key(work.title)
        named = [
            one for one in items if title_key(one.name) == title and _as_long(index, work, one)
        ]
        items = named if len(named) == 1 else items
    return tuple(items)


def _episode_range(index: Index, work: Work, numbers: range) -> Match:
    shows = _shows(index, work.show)
    found = [
        [one for show in shows for one in index.having(work.kind, show.pk, work.group, number)]
        for number in numbers[:MAX_EPISODES_IN_FILE]
    ]
    if any(episodes[1:] for episodes in found):
        return Match(reason=AMBIGUOUS)
    items = tuple(episodes[0] for episodes in found if episodes)
    return Match(items) if items else Match(reason=NOT_FOUND)


def _by_title(index: Index, work: Work) -> set[Known]:
    titles = {title_key(title) for title in (work.title, work.original_title) if title}
    if work.kind == ItemKind.SHOW:
        return _shows(index, work)
    if work.kind == ItemKind.TRACK:
        return _tracks(index, work)
    if work.kind in (ItemKind.SEASON, ItemKind.EPISODE):
        numbers = (work.number,) if work.kind == ItemKind.SEASON else (work.group, work.number)
        rests = [(title,) for title in titles] if None in numbers else [numbers]
        keys = ((show.pk, *rest) for show in _shows(index, work.show) for rest in rests)
        found = _namesakes(index, work, keys)
        return _preferring(found, lambda one: title_key(one.title) in titles)
    if work.kind == ItemKind.ALBUM:
        artists = [title_key(artist) for artist in work.artists]
        found = _namesakes(index, work, ((title, one) for title in titles for one in artists))
        return _preferring(found, lambda one: one.year == work.year)  # A reissue has two years.
    return _of_year(work, _namesakes(index, work, ((title,) for title in titles)))


def _shows(index: Index, work: Work | None) -> set[Known]:
    if work is None:
        return set()
    by_id = _by_id(index, work)
    in_folder = index.having("folder", "".join(names_of(work.path or "")[-1:]))
    by_folder = {
        show
        for show in (in_folder if len(in_folder) <= MAX_NAMESAKES else ())
        if not _ids_differ(index, work, show, guessed_too=False)
    }
    titles = ((title_key(title),) for title in (work.title, work.original_title) if title)
    titled = _of_year(work, _namesakes(index, work, titles))
    return _preferring(by_id or by_folder or titled, by_folder.__contains__, titled.__contains__)


def _tracks(index: Index, work: Work) -> set[Known]:
    def is_placed_alike(track: Known) -> bool:
        return track.number == work.number and (track.disc or 1) == (work.group or 1)

    def named(title: str, *album: str) -> set[Known]:
        keys = ((title_key(title), title_key(artist), *album) for artist in work.artists)
        return _namesakes(index, work, keys)

    def is_as_long(track: Known) -> bool:
        return _as_long(index, work, track)

    on_album = named(work.title, title_key(work.album or ""))
    if found := {one for one in on_album if is_placed_alike(one) or is_as_long(one)}:
        return _preferring(found, is_placed_alike, is_as_long, lambda one: one.year == work.year)
    if on_album and not (work.number and work.length_ms):
        return on_album
    # The same recording on another album; or a title to which Navidrome has added its subtitle.
    found = named(work.title) or {
        *filter(is_placed_alike, named(_LAST_BRACKET.sub("", work.title)))
    }
    return _preferring({*filter(is_as_long, found)}, is_placed_alike)


def _namesakes(index: Index, work: Work, keys: Iterable[tuple[object, ...]]) -> set[Known]:
    found = (index.having(work.kind, *key) for key in keys)
    items = {item for items in found if len(items) <= MAX_NAMESAKES for item in items}
    return {item for item in items if not _ids_differ(index, work, item, guessed_too=True)}


def _of_year(work: Work, items: set[Known]) -> set[Known]:
    if not work.year or work.kind not in (ItemKind.MOVIE, ItemKind.SHOW):
        return items
    return _preferring(
        {one for one in items if one.year in (0, work.year)}, lambda one: one.year > 0
    )


def _as_long(index: Index, work: Work, item: Known) -> bool:
    length_ms = index.lengths_ms.get(item.pk)
    if not (length_ms and work.length_ms):
        return False
    return abs(length_ms - work.length_ms) <= MAX_LENGTH_DIFFERENCE_MS


def _preferring(items: set[Known], *tests: Callable[[Known], bool]) -> set[Known]:
    for test in tests:
        items = set(filter(test, items)) or items
    return items
