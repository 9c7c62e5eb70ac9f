"""Songs, albums and artists as the protocol describes them, in a fixed number of queries."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from ister.catalog.kinds import ItemKind, StreamType
from ister.catalog.models import File, Item
from ister.catalog.queries import music, music_lists
from ister.catalog.queries.items import items_by_id, items_in_order
from ister.catalog.queries.metadata import genres_of
from ister.catalog.queries.people import people_by_id
from ister.catalog.queries.pictures import artwork_of
from ister.catalog.queries.stretches import Stretch, first_files, part_totals
from ister.instants import instant
from ister.media.facts import Facts, ReplayGain, StreamFacts
from ister.media.formats import extension_of, format_of
from ister.playback.favourites import favourite_dates
from ister.playback.history import PlayTotals, play_totals
from ister.playback.media import SONG_KINDS, is_cut_out
from ister.playback.ratings import ratings_of
from ister.storage.names import legible
from ister.streaming.stretch_files import stretch_path
from ister.subsonic.calls import Call, Fields
from ister.subsonic.ids import picture_id
from ister.subsonic.replies import fields

POINTS_PER_STAR = 2  # Ister rates from 1 to 10.
_DATE = re.compile(r"(\d{4})(?:-(0[1-9]|1[0-2])(?:-(0[1-9]|[12]\d|3[01]))?)?")
_NO_SOUND = StreamFacts(0, StreamType.AUDIO, "")


def songs(call: Call, item_ids: Sequence[int]) -> list[Fields]:
    items = items_in_order(call.scope, item_ids)
    return list(map(Entries(call, items).song, items))


def albums(call: Call, item_ids: Sequence[int], *, as_folders: bool = False) -> list[Fields]:
    items = items_in_order(call.scope, item_ids)
    entries = Entries(call, items)
    return list(map(entries.album_folder if as_folders else entries.album, items))


def artists(call: Call, person_ids: Sequence[int]) -> list[Fields]:
    people = people_by_id(call.scope, person_ids)
    entries = Entries(call, list(people.values()))
    return [entries.artist(people[pk]) for pk in person_ids if pk in people]


def seconds(length_ms: int) -> int:
    return (length_ms + 500) // 1000


def sound_of(facts: Facts) -> StreamFacts:
    return next((one for one in facts.streams if one.type == StreamType.AUDIO), _NO_SOUND)


def kbps_of(file: File, sound: StreamFacts) -> int:
    """Return the sound's bitrate. That of the whole file would count its cover too."""
    of_file = file.size * 8000 // file.duration_ms if file.duration_ms else 0
    return round((sound.bit_rate or of_file) / 1000)


class Entries:
    """Describes some visible items. It reads each kind of fact once, and only if it is needed."""

    def __init__(self, call: Call, items: Sequence[Item]) -> None:
        self._user, self._scope, self._call, self._items = call.user, call.scope, call, items
        self._known = {item.pk: item for item in items}
        self._ids = list(self._known)
        parent_ids = {item.parent_id for item in items if item.parent_id} - self._known.keys()
        self._known |= items_by_id(self._scope, parent_ids)
        known = list(self._known.values())
        self._tags = music.described(self._scope, known)
        self._artwork = artwork_of(self._scope, known) if known else {}
        self._starred = favourite_dates(self._user, self._ids)
        self._ratings = ratings_of(self._user, self._ids)

    def song(self, item: Item) -> Fields:
        """Describe a track, or a podcast's episode."""
        tags, album = self._tags[item.pk], self._known.get(item.parent_id or 0)
        is_track = item.kind == ItemKind.TRACK
        entry = fields(
            id=str(item.pk),
            isDir=False,
            title=item.title,
            type="music" if is_track else "podcast",
            mediaType="song",
            isVideo=False,
            track=None if item.number is None else int(item.number),
            discNumber=item.disc or None,
            duration=seconds((item.details or {}).get("duration_ms") or 0),
            contributors=[{"role": "composer", "artist": one} for one in _named(tags.composers)],
            displayComposer=", ".join(one.title for one in tags.composers) or None,
            replayGain=_gains(tags.tagged.replay_gain),
        )
        entry |= self._common(item, self._plays.get(item.pk))
        if album is not None:
            entry |= {"parent": str(album.pk), "album": album.title}
        if album is not None and is_track:
            of_album = self._tags[album.pk]
            entry |= fields(
                albumId=str(album.pk),
                albumArtists=_named(of_album.artists),
                displayAlbumArtist=of_album.tagged.artist_credit,
            )
        if played := self._files.get(item.pk):
            entry |= _file_fields(item, *played)
        return entry

    def album(self, item: Item) -> Fields:
        count, length_ms = self._album_sizes.get(item.pk, (0, 0))
        return self._album(item, count, length_ms, self._album_plays.get(item.pk))

    def album_with_songs(self, item: Item, tracks: Sequence[Item]) -> Fields:
        length_ms = sum(self._files[t.pk][0].length_ms for t in tracks if t.pk in self._files)
        plays = [self._plays[track.pk] for track in tracks if track.pk in self._plays]
        total = PlayTotals(sum(n for n, _ in plays), max(at for _, at in plays)) if plays else None
        titles = {t.disc: text for t in tracks if (text := self._tags[t.pk].tagged.disc_subtitle)}
        return self._album(item, len(tracks), length_ms, total) | {
            "discTitles": [{"disc": disc, "title": title} for disc, title in titles.items()],
            "song": list(map(self.song, tracks)),
        }

    def album_folder(self, item: Item) -> Fields:
        """Describe an album for the endpoints that know only folders."""
        entry = self.album(item)
        entry.pop("originalReleaseDate", None)
        as_folder = {"isDir": True, "title": item.title, "album": item.title, "mediaType": "album"}
        return entry | as_folder | fields(parent=entry.get("artistId"))

    def artist(self, person: Item) -> Fields:
        tags = self._tags[person.pk]
        return self.marks(person) | fields(
            id=str(person.pk),
            name=person.title,
            albumCount=len(self.album_ids.get(person.pk, ())),
            sortName=tags.tagged.sort_name,
            musicBrainzId=tags.musicbrainz_id,
        )

    def marks(self, item: Item) -> Fields:
        """Return an item's picture, and the user's star and rating."""
        rating = self._ratings.get(item.pk)
        return fields(
            coverArt=picture_id(self._artwork[item.pk]),
            starred=instant(self._starred.get(item.pk)),
            userRating=rating and -(-rating // POINTS_PER_STAR),
        )

    @cached_property
    def album_ids(self) -> dict[int, list[int]]:
        return music_lists.albums_by_artist(self._call.music, self._ids)

    def _album(self, item: Item, count: int, length_ms: int, plays: PlayTotals | None) -> Fields:
        return fields(
            id=str(item.pk),
            name=item.title,
            songCount=count,
            duration=seconds(length_ms),
            originalReleaseDate=_date(self._tags[item.pk].tagged.original_release_date),
        ) | self._common(item, plays)

    def _common(self, item: Item, plays: PlayTotals | None) -> Fields:
        tags, genres = self._tags[item.pk], self._genres.get(item.pk, ())
        return self.marks(item) | fields(
            artist=tags.tagged.artist_credit,
            artistId=str(tags.artists[0].pk) if tags.artists else None,
            artists=_named(tags.artists),
            displayArtist=tags.tagged.artist_credit,
            year=item.year or None,
            genre=genres[0] if genres else None,
            genres=[{"name": name} for name in genres],
            created=instant(item.added_at),
            playCount=plays.plays if plays else 0,
            played=instant(plays.last_played_at) if plays else None,
            sortName=tags.tagged.sort_name,
            musicBrainzId=tags.musicbrainz_id,
        )

    def _ids_of(self, *kinds: ItemKind) -> list[int]:
        return [item.pk for item in self._items if item.kind in kinds]

    @cached_property
    def _genres(self) -> dict[int, tuple[str, ...]]:
        return genres_of(self._ids)

    @cached_property
    def _files(self) -> dict[int, tuple[Stretch, File]]:
        return first_files(self._scope, self._ids_of(*SONG_KINDS))

    @cached_property
    def _plays(self) -> dict[int, PlayTotals]:
        return play_totals(self._user, self._ids_of(*SONG_KINDS))

    @cached_property
    def _album_plays(self) -> dict[int, PlayTotals]:
        return play_totals(self._user, self._ids_of(ItemKind.ALBUM), by="item__parent")

    @cached_property
    def _album_sizes(self) -> dict[int, tuple[int, int]]:
        return part_totals(self._scope, self._ids_of(ItemKind.ALBUM))


def _file_fields(item: Item, stretch: Stretch, file: File) -> Fields:
    path, size, sound = file.path, file.size, sound_of(file.facts)
    if is_cut_out(item.kind, stretch):
        # Apps name their downloads by the path. The size is known only once the track is cut.
        path, size = stretch_path(file, stretch), stretch.estimated_size(size)
    return fields(
        path=legible(path),
        suffix=extension_of(path),
        contentType=format_of(path).mime_type,
        size=size,
        duration=seconds(stretch.length_ms),
        bitRate=kbps_of(file, sound),
        samplingRate=sound.sample_rate,
        channelCount=sound.channels,
    )


def _named(people: Iterable[Item]) -> list[Fields]:
    return [{"id": str(person.pk), "name": person.title} for person in people]


def _gains(gain: ReplayGain | None) -> Fields:
    if gain is None:
        return {}
    return fields(
        trackGain=gain.track_gain,
        trackPeak=gain.track_peak,
        albumGain=gain.album_gain,
        albumPeak=gain.album_peak,
    )


def _date(text: str | None) -> Fields | None:
    if (match := _DATE.match(text or "")) is None:
        return None
    parts = zip(("year", "month", "day"), match.groups(), strict=True)
    return {name: int(part) for name, part in parts if part}
