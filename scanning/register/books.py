"""Books and comics. Paths say what is one work, so that its text and its audio meet."""

from collections import defaultdict
from typing import Any

from ister.catalog.identity import sort_key, stem_key, title_key
from ister.catalog.kinds import ItemKind
from ister.media.facts import ChapterMark, Description, Tags
from scanning.naming.meanings import Book, Chapter, Volume
from scanning.register.plan import KnownFile, Plan, PlannedItem

UNKNOWN_AUTHOR = "Unknown Author"


def plan_books(plan: Plan, files: list[KnownFile[Any]]) -> None:
    parts = defaultdict(list)
    for file in sorted(files, key=lambda file: isinstance(file.meaning, Chapter)):
        if isinstance(file.meaning, Book):
            described = _description(file)
            author = file.meaning.author or next(iter(described.authors), None)
            book = _book(plan, file, file.meaning.title, author, described)
            _hold_document(plan, book, file)
        else:
            tags = file.facts.tags or Tags()
            author = file.meaning.author or tags.album_artist or tags.artist
            # Without an author's folder the path says little, and the tags may know the book.
            title = (None if file.meaning.author else tags.album) or file.meaning.title
            parts[_book(plan, file, title, author, Description())].append(file)
    for book, audio in parts.items():
        _plan_chapters(plan, book, sorted(audio, key=_listening_order))
        plan.take_cover(book, audio)


def plan_comics(plan: Plan, files: list[KnownFile[Volume]]) -> None:
    for file in files:
        named, described = file.meaning, _description(file)
        key = (title_key(named.series), named.year)
        series = plan.item(ItemKind.SERIES, key, named.series, file=file, year=named.year)
        if described.right_to_left is not None and not (series.details or {}).get("right_to_left"):
            series.details = {"right_to_left": described.right_to_left}
        number = named.number if described.series_index is None else described.series_index
        place = (None if number is None else float(number), title_key(named.title))
        volume = plan.item(
            ItemKind.BOOK, place, named.title, file=file, parent=series, number=number
        )
        _hold_document(plan, volume, file)


def _book(
    plan: Plan, file: KnownFile[Any], title: str, author: str | None, described: Description
) -> PlannedItem:
    named, author = file.meaning, author or UNKNOWN_AUTHOR
    person = plan.person(author)
    key = (title_key(author), title_key(title))
    book = plan.item(ItemKind.BOOK, key, title, file=file, person=person, keyed_by_parent=False)
    book.year = book.year or named.year
    if book.parent is None and (series := described.series or named.series):
        book.parent = plan.item(
            ItemKind.SERIES, series_key(author, series), series, file=file, person=person
        )
        book.number = described.series_index
    return book


def series_key(author: str, series: str) -> tuple[str, str]:
    return title_key(author), title_key(series)


def _description(file: KnownFile[Any]) -> Description:
    return next(iter(file.facts.descriptions), Description())


def _hold_document(plan: Plan, book: PlannedItem, file: KnownFile[Any]) -> None:
    plan.link(book, file)
    plan.describe(book, file, _description(file))
    plan.take_cover(book, [file])


def _listening_order(file: KnownFile[Chapter]) -> tuple[int, bool, int, str]:
    number = _number(file)
    disc = file.meaning.disc or (file.facts.tags or Tags()).disc or 1
    return disc, number is None, number or 0, sort_key(file.path)


def _number(file: KnownFile[Chapter]) -> int | None:
    return (
        (file.facts.tags or Tags()).number if file.meaning.number is None else file.meaning.number
    )


def _plan_chapters(plan: Plan, book: PlannedItem, files: list[KnownFile[Chapter]]) -> None:
    """Plan a book's chapters, keyed by file, so that a part that comes late loses no history."""
    places = [_listening_order(file)[:3] for file in files]
    distinct = len(set(places)) == len(files) and not any(place[1] for place in places)
    one_each = all(len(file.facts.chapters) < 2 for file in files)
    own_numbers = distinct and one_each and len({place[0] for place in places}) == 1
    count = 0
    for file, (disc, _, number) in zip(files, places, strict=True):
        stem = stem_key(file.path)
        title = (file.facts.tags or Tags()).title or file.meaning.chapter_title
        whole = ChapterMark(0, file.facts.duration_ms or 0, title)
        for index, mark in enumerate(file.facts.chapters if file.facts.chapters[1:] else [whole]):
            count = number if own_numbers else count + 1
            name = mark.title or f"Chapter {count}"
            key = (disc, number if distinct else stem, index)
            chapter = plan.item(
                ItemKind.CHAPTER,
                key,
                name,
                file=file,
                parent=book,
                person=book.person,
                number=count,
            )
            plan.link(
                chapter, file, start_ms=mark.start_ms, duration_ms=mark.end_ms - mark.start_ms
            )
            plan.describe(chapter, file, Description(title=chapter.name))
