"""What each audio file holds, from its tags first and its path second."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

import msgspec

from ister.catalog.identity import stem_key
from ister.media.facts import CueTrack, Tags
from ister.storage.names import legible, parent_of
from scanning.naming.folders import innermost_disc
from scanning.naming.meanings import Cue, Track
from scanning.register.artists import credited_names
from scanning.register.plan import KnownFile

_NO_TAGS = Tags()
_DISC_SUFFIX = re.compile(r"[\s,-][(\[]?(?:disc|disk|cd)\s?(\d{1,2})(?: of \d+)?[)\]]?$", re.I)


class Song(NamedTuple):
    file: KnownFile[Track]
    tags: Tags
    title: str
    artists: tuple[str, ...]
    album: str | None  # Only as tagged.
    disc: int
    number: int | None
    start_ms: int
    duration_ms: int | None

    @property
    def side_place(self) -> str | None:
        """Its place on a record, such as "B2"."""
        return self.tags.side and f"{self.tags.side}{self.number}"


def songs_in(files: list[KnownFile[Any]]) -> Iterator[Song]:
    audio = [file for file in files if isinstance(file.meaning, Track)]
    sheets = cue_tracks_by_file([f for f in files if isinstance(f.meaning, Cue)], audio)
    for file in audio:
        tags = file.facts.tags or _NO_TAGS
        cues = sheets.get(file.id) or file.facts.cue_tracks
        if len(cues) < 2:  # A sheet that names one file per track adds nothing.
            yield _song(file, tags, 0, file.facts.duration_ms)
            continue
        for cue, following in zip_longest(cues, cues[1:]):
            end_ms = following.start_ms if following else file.facts.duration_ms
            length_ms = None if end_ms is None else max(end_ms - cue.start_ms, 0)
            yield _song(file, _over(cue.tags, tags), cue.start_ms, length_ms)


def album_and_disc(tag: str | None) -> tuple[str | None, int | None]:
    """Split "The Wall (Disc 2)", which would otherwise be an album of its own."""
    match = _DISC_SUFFIX.search(tag) if tag else None
    if tag is None or match is None:
        return tag, None
    return tag[: match.start()].rstrip(" ,-") or tag, int(match[1])


def _song(file: KnownFile[Track], tags: Tags, start_ms: int, duration_ms: int | None) -> Song:
    named = file.meaning
    album, disc = album_and_disc(tags.album)
    named_disc = named.disc
    if tags.side and named_disc == ord(tags.side) - ord("A") + 1:  # A name's side counts as a disc.
        named_disc = innermost_disc(legible(parent_of(file.path)))
    return Song(
        file,
        tags,
        tags.title or named.title,
        credited_names(tags, named.performer or tags.album_artist or named.artist),
        album,
        # Discs ripped one by one are often all tagged 1; their folders know better.
        (tags.disc if tags.disc != 1 else None) or disc or named_disc or 1,
        named.number if tags.number is None else tags.number,
        start_ms,
        duration_ms,
    )


def numbers_through_sides(songs: list[Song]) -> list[int]:
    """Return each song's number on its disc: after a record's A1 and A2, B1 is the third."""
    on_side = defaultdict(list)
    for song in songs:
        if song.tags.side:
            on_side[song.disc, song.tags.side].append(song.number or 0)
    if not on_side:
        return [song.number or 0 for song in songs]
    offsets: dict[tuple[int, str | None], int] = {}
    last: Counter[int] = Counter()
    for (disc, side), numbers in sorted(on_side.items()):
        counts_on = min(numbers) > last[disc]  # A1, A2, B3.
        offsets[disc, side] = 0 if counts_on else last[disc]
        last[disc] = offsets[disc, side] + max(numbers)
    return [(song.number or 0) + offsets.get((song.disc, song.tags.side), 0) for song in songs]


def _over(cue: Tags, whole: Tags) -> Tags:
    """Return a cue track's tags, with the file's own for what the sheet leaves out."""
    stated = {name: value for name, value in msgspec.structs.asdict(cue).items() if value}
    own: dict[str, Any] = {"title": f"Track {cue.number or 0}", "artists": (), "has_lyrics": False}
    own |= dict.fromkeys(("recording_id", "sort_title", "side"))
    if cue.album_artist and cue.album_artist != whole.album_artist:
        own["album_artists"] = ()
    return msgspec.structs.replace(whole, **own | stated)


def cue_tracks_by_file(
    sheets: list[KnownFile[Cue]], audio: list[KnownFile[Any]]
) -> dict[int, list[CueTrack]]:
    """A sheet often still names the WAV that was ripped, so extensions are not compared."""
    if not sheets:
        return {}
    by_stem = {(parent_of(file.path), stem_key(file.path)): file.id for file in audio}
    found: dict[int, list[CueTrack]] = {}
    for sheet in sheets:
        folder = parent_of(sheet.path)
        named_files = {cue.file for cue in sheet.facts.cue_tracks}
        namesake = by_stem.get((folder, stem_key(sheet.path))) if len(named_files) == 1 else None
        own: dict[int, list[CueTrack]] = {}
        for cue in sheet.facts.cue_tracks:
            if file_id := by_stem.get((folder, stem_key(cue.file)), namesake):
                own.setdefault(file_id, []).append(cue)
        found = own | found
    return found
