"""Artists, albums and tracks. Songs of one folder with one album name are one album."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from msgspec.structs import astuple

from ister.catalog.identity import normalize, stem_key, title_key, year_of
from ister.catalog.kinds import CreditType, ItemKind
from ister.media.facts import Description
from ister.media.formats import extension_of
from scanning.naming.meanings import VARIOUS_ARTISTS
from scanning.register.artists import VARIOUS_ARTISTS_ID, collaborators, has_guests
from scanning.register.plan import KnownFile, Plan, PlannedItem
from scanning.register.songs import Song, numbers_through_sides, songs_in

UNKNOWN_ALBUM = "Unknown Album"


def plan_music(plan: Plan, files: list[KnownFile[Any]]) -> None:
    for in_group in _grouped(songs_in(files), lambda song: song.file.group_folder):
        for songs in (release for named in _albums(in_group) for release in _releases(named)):
            people = _People(plan, songs)
            album = _plan_album(plan, people, songs)
            places = zip(_track_keys(songs), numbers_through_sides(songs), strict=True)
            for song, (key, number) in zip(songs, places, strict=True):
                _plan_track(plan, people, album, song, key, number)


class _People:
    """The people of one album, each with the id and the sort name that any of its files gives."""

    def __init__(self, plan: Plan, songs: list[Song]) -> None:
        self._plan = plan
        self._ids = {normalize(n): id_ for s in songs for n, id_ in s.tags.artist_ids.items()}
        self._sorts = {normalize(n): sort for s in songs for n, sort in s.tags.sort_names.items()}
        self._described: set[PlannedItem] = set()

    def identify_album_artist(self, name: str) -> None:
        """Give the album's one artist the id that its files state without a name."""
        if (id_ := self._ids.get("")) and (id_ == VARIOUS_ARTISTS_ID) == (name == VARIOUS_ARTISTS):
            self._ids.setdefault(normalize(name), id_)

    def named(self, name: str, song: Song) -> PlannedItem:
        if not (self._ids or self._sorts):
            return self._plan.person(name)
        id_ = song.tags.artist_ids.get(name) or self._ids.get(normalize(name))
        ids = {"musicbrainz_artist": id_} if id_ else {}
        person = self._plan.person(name, ids)
        if person not in self._described:
            self._described.add(person)
            details = _said(sort_title=self._sorts.get(normalize(name)))
            self._plan.describe(person, song.file, Description(ids=ids, details=details))
        return person


def _albums(songs: list[Song]) -> Iterable[list[Song]]:
    tagged = {title_key(song.album) for song in songs if song.album}
    # In an album's own folder, an untagged file is one of its tracks.
    only = next(iter(tagged)) if len(tagged) == 1 and songs[0].file.group_folder else None

    def album_key(song: Song) -> str:
        return title_key(song.album) if song.album else only or title_key(_album_name([song]))

    for named in _grouped(songs, album_key):
        album_artists = {normalize(song.tags.album_artist or "") for song in named} - {""}
        if len(album_artists) > 1 and not any(song.tags.compilation for song in named):
            yield from _grouped(
                named, lambda song: normalize(song.tags.album_artist or song.artists[0])
            )
        elif not album_artists and _are_namesakes(named):
            yield from _grouped(named, lambda song: normalize(song.artists[0]))
        elif _have_different_artist_ids(named):
            yield from _grouped(named, _album_artist_id)
        else:
            yield named


def _album_artist_id(song: Song) -> str | None:
    return song.tags.artist_ids.get(song.tags.album_artist or "")


def _have_different_artist_ids(songs: list[Song]) -> bool:
    """Say whether every song has an id for its album's artist, and those are not all one."""
    if not _album_artist_id(songs[0]) or any(song.tags.compilation for song in songs):
        return False
    ids = set(map(_album_artist_id, songs))
    return len(ids) > 1 and None not in ids


def _releases(songs: list[Song]) -> Iterable[list[Song]]:
    """Tell apart releases of one name in one folder. The discs of a box may each have an id."""
    if not any(song.tags.ids for song in songs):
        return [songs]
    for scheme in ("musicbrainz_release", "musicbrainz_release_group"):
        counts = Counter(song.tags.ids[scheme] for song in songs if scheme in song.tags.ids)
        on_discs = {(song.disc, song.tags.ids[scheme]) for song in songs if scheme in song.tags.ids}
        if len(on_discs) > len({disc for disc, _ in on_discs}):
            commonest = max(sorted(counts), key=counts.__getitem__)
            by_id = defaultdict(list)
            for song in songs:
                by_id[song.tags.ids.get(scheme, commonest)].append(song)
            return by_id.values()
    return [songs]


def _are_namesakes(songs: list[Song]) -> bool:
    """Two artists' "Greatest Hits" in one folder repeat track numbers; a compilation does not."""
    if any(song.tags.compilation for song in songs):
        return False
    if not any(song.album or song.file.meaning.album for song in songs):
        return True
    numbered = {
        (song.disc, song.number, normalize(song.artists[0])) for song in songs if song.number
    }
    return len({place[:2] for place in numbered}) < len(numbered)


def _plan_album(plan: Plan, people: _People, songs: list[Song]) -> PlannedItem:
    first = songs[0].file
    name, artist = _album_name(songs), _album_artist(songs)
    dates = Counter(song.tags.released for song in songs if song.tags.released)
    released = max(dates, key=lambda date: (dates[date], date), default=None)
    year = year_of(released) or first.meaning.year
    # The year tells an artist's namesake albums apart. A compilation's tracks each have their own.
    telling_year = first.meaning.year if artist == VARIOUS_ARTISTS else year
    credit, names, holder = _album_credit(songs, artist)
    if not names[1:]:
        people.identify_album_artist(names[0])
    person, *others = (people.named(name, holder) for name in names)
    if normalize(first.meaning.artist or "") == normalize(person.name):
        person.year = person.year or first.meaning.artist_year
    key = (normalize(artist), normalize(name), telling_year)
    genres = Counter(genre for song in songs for genre in song.tags.genres)
    ids = {scheme: value for song in reversed(songs) for scheme, value in song.tags.ids.items()}
    # The tracks of a compilation each have an original of their own, which is not the album's.
    originals = Counter(song.tags.first_released for song in songs)
    original = next((date for date, count in originals.items() if 2 * count > len(songs)), None)
    album = plan.item(
        ItemKind.ALBUM,
        key,
        name,
        file=first,
        ids=ids,
        traits={"date": released if len(dates) == 1 else None, **dict(person.ids)},
        person=person,
        year=year_of(original) or year,
    )
    for one in (person, *others) if others else ():
        plan.credit(album, one, CreditType.PRIMARY)
    details = _said(
        credit=credit if others else None,
        sort_title=next((s.tags.sort_album for s in songs if s.tags.sort_album), None),
        first_released=original,
    )
    common = tuple(genre for genre, _ in genres.most_common(3))
    said = Description(title=name, released=released, genres=common, ids=ids, details=details)
    plan.describe(album, first, said)
    plan.take_cover(album, [song.file for song in songs])
    return album


def _album_name(songs: list[Song]) -> str:
    tagged = next((song.album for song in songs if song.album), None)
    return tagged or songs[0].file.meaning.album or UNKNOWN_ALBUM


def _album_artist(songs: list[Song]) -> str:
    tagged = {
        normalize(s.tags.album_artist): s.tags.album_artist for s in songs if s.tags.album_artist
    }
    if len(tagged) == 1 and 2 * sum(bool(song.tags.album_artist) for song in songs) >= len(songs):
        return next(iter(tagged.values()))
    if any(song.tags.compilation for song in songs):
        return VARIOUS_ARTISTS
    credits = [song.artists[0] for song in songs if song.tags.artist or song.tags.artists]
    credits = credits or [songs[0].artists[0]]
    # "A" and "A & B" on one album: it is A's. Alone, "A & B" may be a band.
    candidates = (songs[0].file.meaning.artist, min(credits, key=len))
    for candidate in filter(None, candidates):
        spellings = [_spelling_in(credit, normalize(candidate)) for credit in credits]
        if sum(map(bool, spellings)) * 2 > len(credits):
            return next(filter(None, spellings))
    counts = Counter(map(normalize, credits))
    commonest = max(credits, key=lambda credit: counts[normalize(credit)])
    return commonest if counts[normalize(commonest)] > 0.75 * len(credits) else VARIOUS_ARTISTS


def _album_credit(songs: list[Song], artist: str) -> tuple[str, tuple[str, ...], Song]:
    """Return the credit as printed, the people in it, and a song whose tags name them."""
    for song in songs:
        if song.tags.album_artists[1:] and song.tags.album_artist == artist:
            return artist, song.tags.album_artists, song
    first = songs[0].tags
    if first.artists[1:] and first.artist and not has_guests(first.artist):
        is_shared = all(s.tags.artists == first.artists and not s.tags.album_artist for s in songs)
        if is_shared and artist != VARIOUS_ARTISTS:
            return first.artist, first.artists, songs[0]
    return artist, (artist,), songs[0]


def _spelling_in(credit: str, wanted: str) -> str | None:
    return next((n for n in (credit, *collaborators(credit)) if normalize(n) == wanted), None)


def _track_keys(songs: list[Song]) -> list[tuple[Hashable, ...]]:
    """Key the songs. Equal tags in two formats are one track; in one format they are a mistake."""
    keys = [
        (
            s.disc,
            s.side_place if s.tags.side else s.number,
            normalize(s.title),
            *map(normalize, s.artists),
        )
        for s in songs
    ]
    if len(set(keys)) == len(keys):
        return list(keys)
    copies = Counter((key, extension_of(s.file.path)) for key, s in zip(keys, songs, strict=True))
    clashing = {key for (key, _), count in copies.items() if count > 1}
    return [
        (*key, stem_key(song.file.path)) if key in clashing else key
        for key, song in zip(keys, songs, strict=True)
    ]


def _plan_track(
    plan: Plan,
    people: _People,
    album: PlannedItem,
    song: Song,
    key: tuple[Hashable, ...],
    number: int,
) -> None:
    tags = song.tags
    artists = [people.named(name, song) for name in song.artists]
    shared = any(map(collaborators, song.artists))
    track = plan.item(
        ItemKind.TRACK,
        key,
        song.title,
        file=song.file,
        parent=album,
        person=artists[0],
        year=year_of(tags.first_released or tags.released) or album.year,
        disc=song.disc,
        number=number,
        # `collaborations` splits these names once the whole library is known.
        details={"artists": list(song.artists)} if shared else None,
    )
    plan.link(track, song.file, start_ms=song.start_ms, duration_ms=song.duration_ms)
    plan.artists.setdefault(track, artists)
    for name in tags.composers:
        plan.credit(track, people.named(name, song), CreditType.COMPOSER)
    ids = {"musicbrainz_recording": tags.recording_id.lower()} if tags.recording_id else {}
    details = _track_details(song, tags.artist if shared or artists[1:] else None)
    said = Description(
        title=track.name, released=tags.released, genres=tags.genres, ids=ids, details=details
    )
    plan.describe(track, song.file, said)


def _track_details(song: Song, credit: str | None) -> dict[str, object]:
    tags = song.tags
    is_plain = not (tags.composers or tags.sort_title or tags.first_released or tags.disc_title)
    if is_plain and not (credit or tags.side or tags.replay_gain):
        return {}  # The one writer of a scan comes here for most tracks.
    return _said(
        credit=credit,
        composers=", ".join(tags.composers),  # So that a change of them reaches the search.
        sort_title=tags.sort_title if tags.sort_title != song.title else None,
        first_released=tags.first_released,
        disc_title=tags.disc_title,
        side_place=song.side_place,
        replay_gain=tags.replay_gain and list(astuple(tags.replay_gain)),
    )


def _said(**details: object) -> dict[str, object]:
    """Return the details that have a value. `queries.music` reads them."""
    return {name: value for name, value in details.items() if value}


def _grouped(songs: Iterable[Song], key: Callable[[Song], Hashable]) -> Iterable[list[Song]]:
    groups = defaultdict(list)
    for song in songs:
        groups[key(song)].append(song)
    return groups.values()
