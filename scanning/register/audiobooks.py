"""Audiobooks: what their tags say, and their chapters in order."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from operator import itemgetter
from string import digits
from typing import Any

from msgspec.structs import replace

from ister.catalog.identity import normalize, sort_key, stem_key, title_key
from ister.catalog.kinds import ItemKind
from ister.media.facts import ChapterMark, CueTrack, Description, Tags
from ister.media.formats import extension_of
from ister.media.markup import plain_text
from ister.media.text import distinct
from ister.media.values import split_names
from scanning.naming.book_titles import parse_book_name
from scanning.naming.books import outside_rank
from scanning.naming.meanings import Chapter, Cue
from scanning.naming.text import loose_title
from scanning.register.plan import MAX_NAME_LENGTH, KnownFile, Plan, PlannedItem
from scanning.register.songs import cue_tracks_by_file

AudioFile = KnownFile[Chapter]
_NO_TAGS = Tags()
_NO_GENRES = ("audiobook", "audiobooks", "audio book", "hörbuch", "speech", "spoken word")
_PART = re.compile(
    r"(?:^|[ ,(\[-]{1,4})(?:(?:cd|dis[ck]|part|pt|teil|deel|chapter|track)\.? ?\d+"
    r"(?: ?(?:of|/) ?\d+)?|\d+ ?(?:of|/) ?\d+)[)\]]?$",
    re.IGNORECASE,
)


def named_by_tags(files: list[AudioFile]) -> list[AudioFile]:
    """Return a folder's files, each with the title of its book as its tags correct the path's."""
    numbered = [file for file in files if file.meaning.number is not None]
    albums = Counter(loose_title(_album(file)) for file in numbered)
    # Two parts of one book may be tagged "Title 1" and "Title 2".
    whole = {loose_title(_album(f)).rstrip(digits) for f in numbered if _is_m4b(f) and _album(f)}
    if len(whole) > 1 or any(map(_is_whole_book, numbered)):
        return [file._replace(meaning=_in_series(file, albums)) for file in files]
    return [file._replace(meaning=_by_album(file)) for file in files]


def describe_audio(files: list[AudioFile]) -> Description:
    """Return what the tags of a recording say about its book."""
    tagged = [_tags(file) for file in files]
    tags = next((one for one in tagged if one != _NO_TAGS), _NO_TAGS)
    credited = tags.authors or tags.album_artists or distinct([tags.album_artist])
    authors = split_names(credited or tags.artists or [tags.artist])
    narrators = split_names(name for one in tagged for name in one.narrators or one.composers)
    return Description(
        text=plain_text(tags.description),
        released=tags.released,
        genres=tuple(genre for genre in tags.genres if genre.lower() not in _NO_GENRES),
        authors=tuple(name for name in authors if name not in narrators) or authors,
        series=tags.series,
        series_index=tags.series_index,
        narrators=narrators,
    )


def plan_chapters(
    plan: Plan,
    book: PlannedItem,
    files: list[AudioFile],
    sheets: list[KnownFile[Cue]],
    edited_marks: Sequence[ChapterMark],
) -> None:
    """Plan a book's chapters, keyed by file, so that a part that comes late loses no history."""
    placed = _in_listening_order(files)
    cues = cue_tracks_by_file(sheets, files)
    edited = () if files[1:] else edited_marks  # They count from the start of the whole book.
    marks = {file.id: _marks(file, edited, cues.get(file.id, ())) for file in files}
    places = {(disc, number) for disc, number, _ in placed if number is not None}
    has_places = len(places) == len(files)
    one_each = all(len(own) == 1 for own in marks.values())
    is_one_disc = len({disc for disc, _, _ in placed}) == 1
    own_numbers = has_places and one_each and is_one_disc
    count = 0
    for disc, number, file in placed:
        # "Chapter 1" keeps its name when a prologue makes it the second.
        named = file.meaning.number if one_each and is_one_disc else None
        for index, mark in enumerate(marks[file.id]):
            count = (number or 0) if own_numbers else count + 1
            chapter = plan.item(
                ItemKind.CHAPTER,
                (disc, number if has_places else stem_key(file.path), index),
                mark.title or f"Chapter {count if named is None else named}",
                file=file,
                parent=book,
                person=book.person,
                number=count,
            )
            length_ms = mark.end_ms - mark.start_ms
            plan.link(chapter, file, start_ms=mark.start_ms, duration_ms=length_ms)
            plan.describe(chapter, file, Description(title=chapter.name))


def _tags(file: AudioFile) -> Tags:
    return file.facts.tags or _NO_TAGS


def _is_m4b(file: AudioFile) -> bool:
    return extension_of(file.path) == "m4b"


def _album(file: AudioFile) -> str:
    return _without_part(_tags(file).album or "")


@lru_cache(64)
def _without_part(title: str) -> str:
    return _PART.sub("", title[:MAX_NAME_LENGTH].removesuffix(" (Unabridged)"))


def _own_title(file: AudioFile) -> str:
    """Return what follows the number in the file's name."""
    title = file.meaning.chapter_title or ""
    return "" if normalize(title) == stem_key(file.path) else _without_part(title)


def _is_whole_book(file: AudioFile) -> bool:
    """Say whether "Folder/01 - Title" is the first book of a series, and not a first chapter."""
    named, album = file.meaning, loose_title(_album(file))
    if album == loose_title(named.title) or not (album or file.facts.chapters[1:]):
        return False
    own = loose_title(parse_book_name(_own_title(file), named.author or "?").title)
    if own in ("", loose_title(named.title)):
        return False
    if _is_m4b(file):
        return own in album or not album
    return album == own and not (named.year or named.narrator or named.series)


def _by_album(file: AudioFile) -> Chapter:
    """Without an author's folder the path says little, and the tags may know the book."""
    named = file.meaning
    return named if named.author else replace(named, title=_album(file) or named.title)


def _in_series(file: AudioFile, albums: Counter[str]) -> Chapter:
    """Return what a file is if its folder is a series: a book, or a part of its album's book."""
    named, album = file.meaning, _album(file)
    if named.number is None or not (album or _own_title(file)):
        return _by_album(file)
    own = parse_book_name(_own_title(file), named.author or "?")
    is_named = own.title and (not album or loose_title(own.title) in loose_title(album))
    authors = () if named.author else describe_audio([file]).authors
    series = None if title_key(named.title) in map(title_key, authors) else named.title
    named = replace(named, title=own.title if is_named else album, year=own.year, series=series)
    if album and albums[loose_title(album)] > 1 and not is_named:
        return replace(named, series_index=None)
    return replace(
        named,
        series_index=float(named.number or 0),
        number=None,
        chapter_title=None,
        narrator=own.narrator or named.narrator,
    )


def _in_listening_order(files: list[AudioFile]) -> list[tuple[int, int | None, AudioFile]]:
    """Return each file with its disc and number: the tags' if they order all, else the names'."""
    placed = []
    for file in files:
        named, tags = file.meaning, _tags(file)
        needs_tag = named.number is None and not outside_rank(named.chapter_title or "")
        number = tags.number if needs_tag else named.number
        placed.append((named.disc or tags.disc or 1, number, file))
    are_numbered = len({place[:2] for place in placed if place[1] is not None}) == len(files)
    by_name = sorted(placed, key=itemgetter(0, 1) if are_numbered else _name_order)
    tracks = {(disc, _tags(file).number): file for disc, _, file in placed if _tags(file).number}
    if len(tracks) < len(files):
        return by_name
    by_tag = [(*place, tracks[place]) for place in sorted(tracks)]
    agree = all(a[2] is b[2] and a[1] is not None for a, b in zip(by_name, by_tag, strict=True))
    return by_name if agree and len({place[:2] for place in placed}) == len(files) else by_tag


def _name_order(place: tuple[int, int | None, AudioFile]) -> tuple[Any, ...]:
    disc, number, file = place
    rank = outside_rank(file.meaning.chapter_title or "") if number is None else 0
    return rank, disc, number is None, number or 0, sort_key(file.path)


def _marks(
    file: AudioFile, edited: Sequence[ChapterMark], cues: Sequence[CueTrack]
) -> Sequence[ChapterMark]:
    """Return a file's chapters: those that a side file gives, or its own, or itself as one."""
    length_ms = file.facts.duration_ms or 0
    cued = [ChapterMark(cue.start_ms, 0, cue.tags.title) for cue in cues or file.facts.cue_tracks]
    for stated in (edited, cued):
        titles = {mark.start_ms: mark.title for mark in stated if mark.start_ms < length_ms}
        if len(titles) > 1:
            starts = sorted(titles)
            spans = pairwise([0, *starts[1:], length_ms])
            return [ChapterMark(*span, titles[at]) for span, at in zip(spans, starts, strict=True)]
    if file.facts.chapters[1:]:
        return file.facts.chapters
    return [ChapterMark(0, length_ms, _tags(file).title or file.meaning.chapter_title)]
