"""Artists, albums and tracks. Songs of one folder with one album name are one album."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from ister.catalog.identity import normalize, stem_key, title_key, year_of
from ister.catalog.kinds import ItemKind
from ister.media.facts import Description
from ister.media.formats import extension_of
from scanning.register.artists import VARIOUS_ARTISTS, collaborators
from scanning.register.plan import KnownFile, Plan, PlannedItem
from scanning.register.songs import Song, songs_in

UNKNOWN_ALBUM = "Unknown Album"


def plan_music(plan: Plan, files: list[KnownFile[Any]]) -> None:
    for in_group in _grouped(songs_in(files), lambda song: song.file.group_folder):
        for songs in _albums(in_group):
            album = _plan_album(plan, songs)
            for song, key in zip(songs, _track_keys(songs), strict=True):
                _plan_track(plan, album, song, key)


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
        else:
            yield named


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


def _plan_album(plan: Plan, songs: list[Song]) -> PlannedItem:
    first = songs[0].file
    name, artist = _album_name(songs), _album_artist(songs)
    dates = Counter(song.tags.released for song in songs if song.tags.released)
    released = max(dates, key=lambda date: (dates[date], date), default=None)
    year = year_of(released) or first.meaning.year
    # The year tells an artist's namesake albums apart. A compilation's tracks each have their own.
    telling_year = first.meaning.year if artist == VARIOUS_ARTISTS else year
    person = plan.person(artist)
    if normalize(first.meaning.artist or "") == normalize(artist):
        person.year = person.year or first.meaning.artist_year
    key = (normalize(artist), normalize(name), telling_year)
    genres = Counter(genre for song in songs for genre in song.tags.genres)
    ids = {scheme: value for song in songs for scheme, value in song.tags.ids.items()}
    if artist_id := ids.pop("musicbrainz_album_artist", None):
        plan.describe(person, first, Description(ids={"musicbrainz_artist": artist_id}))
    album = plan.item(ItemKind.ALBUM, key, name, file=first, ids=ids, person=person, year=year)
    common = tuple(genre for genre, _ in genres.most_common(3))
    plan.describe(album, first, Description(title=name, released=released, genres=common, ids=ids))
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


def _spelling_in(credit: str, wanted: str) -> str | None:
    return next((n for n in (credit, *collaborators(credit)) if normalize(n) == wanted), None)


def _track_keys(songs: list[Song]) -> list[tuple[Hashable, ...]]:
    """Key the songs. Equal tags in two formats are one track; in one format they are a mistake."""
    keys = [(s.disc, s.number, normalize(s.title), *map(normalize, s.artists)) for s in songs]
    if len(set(keys)) == len(keys):
        return list(keys)
    copies = Counter((key, extension_of(s.file.path)) for key, s in zip(keys, songs, strict=True))
    clashing = {key for (key, _), count in copies.items() if count > 1}
    return [
        (*key, stem_key(song.file.path)) if key in clashing else key
        for key, song in zip(keys, songs, strict=True)
    ]


def _plan_track(plan: Plan, album: PlannedItem, song: Song, key: tuple[Hashable, ...]) -> None:
    artists = [plan.person(name) for name in song.artists]
    shared = any(map(collaborators, song.artists))
    track = plan.item(
        ItemKind.TRACK,
        key,
        song.title,
        file=song.file,
        parent=album,
        person=artists[0],
        year=year_of(song.tags.released) or album.year,
        disc=song.disc,
        number=song.number or 0,
        # `collaborations` splits these names once the whole library is known.
        details={"artists": list(song.artists)} if shared else None,
    )
    plan.link(track, song.file, start_ms=song.start_ms, duration_ms=song.duration_ms)
    plan.artists.setdefault(track, artists)
    tags = song.tags
    plan.describe(
        track, song.file, Description(title=track.name, released=tags.released, genres=tags.genres)
    )


def _grouped(songs: Iterable[Song], key: Callable[[Song], Hashable]) -> Iterable[list[Song]]:
    groups = defaultdict(list)
    for song in songs:
        groups[key(song)].append(song)
    return groups.values()
