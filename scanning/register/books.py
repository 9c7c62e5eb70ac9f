"""Books. Paths say what is one work, so that its text and its audio meet."""

import re
from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

from msgspec.structs import replace

from ister.catalog.identity import title_key
from ister.catalog.kinds import CreditType, ItemKind
from ister.media.facts import Description, Facts
from ister.media.values import details_of, split_names
from scanning.naming.book_titles import index_in_title, same_person
from scanning.naming.meanings import Book, Chapter, Cue, Nfo
from scanning.naming.text import loose_title
from scanning.register.audiobooks import AudioFile, describe_audio, named_by_tags, plan_chapters
from scanning.register.plan import KnownFile, Plan, PlannedItem
from scanning.register.side_files import SideFiles

UNKNOWN_AUTHOR = "Unknown Author"
_SERIES_WORD = re.compile(r"^the | of | (?:series|saga|trilogy|chronicles|cycle)$", re.IGNORECASE)


class _Sources(NamedTuple):
    """What is said about a book: by its path, by its own file, and by the files beside it."""

    named: Book | Chapter
    own: Description
    beside: list[Facts]

    @property
    def described(self) -> list[Description]:
        """The most trusted first."""
        return [*(facts.descriptions[0] for facts in self.beside), self.own]


def plan_books(plan: Plan, files: list[KnownFile[Any]]) -> None:
    groups = defaultdict(list)
    for file in files:
        groups[file.group_folder].append(file)
    for group in groups.values():
        _plan_folder(plan, group)


def series_key(author: str, series: str) -> tuple[str, str]:
    return title_key(author), title_key(series)


def _plan_folder(plan: Plan, files: list[KnownFile[Any]]) -> None:
    texts = [file for file in files if isinstance(file.meaning, Book)]
    audio = named_by_tags([file for file in files if isinstance(file.meaning, Chapter)])
    sheets = [file for file in files if isinstance(file.meaning, Cue)]
    recordings = _recordings(audio)
    titles = {title_key(file.meaning.title) for file in (*texts, *audio)}
    side_files = SideFiles(
        [file for file in files if isinstance(file.meaning, Nfo)],
        is_one_work=len(titles) == 1 and len(recordings) < 2,
    )
    for file in texts:
        own = next(iter(file.facts.descriptions), Description())
        book = _book(plan, file, _Sources(file.meaning, own, side_files.of(file)))
        plan.link(book, file)
        plan.describe(book, file, own)
        plan.take_cover(book, [file])
    for parts in recordings:
        _plan_recording(plan, parts, side_files.of(parts[0]), sheets)


def _recordings(audio: list[AudioFile]) -> list[list[AudioFile]]:
    """Return the files of each narration of each book."""
    found: dict[Hashable, list[AudioFile]] = defaultdict(list)
    for file in audio:
        named = file.meaning
        author = named.author or next(iter(describe_audio([file]).authors), "")
        place = (named.series, named.series_index, named.narrator)
        found[title_key(author), title_key(named.title), place].append(file)
    recordings: dict[Hashable, list[AudioFile]] = defaultdict(list)
    for key, files in found.items():
        # The chapters of one recording may each have another reader.
        are_whole = all(f.meaning.number is None and not f.meaning.chapter_title for f in files)
        for file in files:
            recordings[key, are_whole and describe_audio([file]).narrators].append(file)
    return list(recordings.values())


def _plan_recording(
    plan: Plan, parts: list[AudioFile], beside: list[Facts], sheets: list[KnownFile[Cue]]
) -> None:
    first, own = parts[0], describe_audio(parts)
    stated = [facts.descriptions[0].narrators for facts in beside]
    narrators = next(filter(None, [*stated, split_names([first.meaning.narrator])]), own.narrators)
    own = replace(own, narrators=narrators, details=details_of(narrators=narrators))
    book = _book(plan, first, _Sources(first.meaning, own, beside))
    book.details = book.details or own.details or None
    plan.describe(book, first, own)
    plan.take_cover(book, parts)
    marks = next((facts.chapters for facts in beside if facts.chapters), ())
    plan_chapters(plan, book, parts, sheets, marks)


def _book(plan: Plan, file: KnownFile[Any], sources: _Sources) -> PlannedItem:
    sources = sources._replace(named=_without_false_author(sources))
    named, authors = sources.named, _authors(sources)
    series, index = _series(sources)
    filed_under = next(iter(split_names([named.author])), authors[0])
    # An EPUB and its audiobook are often tagged with other series or numbers, and are still one.
    medium = named.role.value
    narrators = sources.own.narrators if isinstance(named, Chapter) else ()
    traits = {
        "series": named.series and loose_title(named.series),
        f"{medium} series": series and loose_title(series),
        f"{medium} number": named.series_index if index is None else index,
        "narrator": " ".join(sorted(title_key(" ".join(narrators)).split())),
    }
    person = plan.person(authors[0])
    book = plan.item(
        ItemKind.BOOK,
        (title_key(filed_under), title_key(named.title)),
        named.title,
        file=file,
        ids=sources.own.ids,
        traits=traits,
        person=person,
        keyed_by_parent=False,
    )
    book.year = book.year or named.year
    for author in authors if authors[1:] else ():
        plan.credit(book, plan.person(author), CreditType.AUTHOR)
    if series:
        key = series_key(authors[0], series)
        book.parent = plan.item(ItemKind.SERIES, key, series, file=file, person=person)
        book.number = index
    return book


def _without_false_author(sources: _Sources) -> Book | Chapter:
    """Read "Series/Book 1 - Title" as that, where the files or the folder's words show it."""
    named = sources.named
    stated = [author for said in sources.described for author in said.authors]
    if not named.author or named.series or named.series_index is None:
        return named
    series = {loose_title(said.series) for said in sources.described if said.series}
    is_series = loose_title(named.author) in series or _SERIES_WORD.search(named.author)
    if is_series and not any(_is_same_author(named.author, author) for author in stated):
        return replace(named, author=None, series=named.author)
    return named


def _authors(sources: _Sources) -> list[str]:
    """Return the authors, the main one first. The folder's spelling of a name stands."""
    filed = split_names([sources.named.author])
    stated = next((said.authors for said in sources.described if said.authors), ())
    others = [name for name in stated if not any(_is_same_author(name, own) for own in filed)]
    if len(others) < len(stated):
        return [*filed, *others]
    # Tags that name someone else are too often a narrator's or a publisher's.
    is_edited = any(facts.descriptions[0].authors for facts in sources.beside)
    return list((stated if is_edited else filed or stated) or [UNKNOWN_AUTHOR])


def _is_same_author(one: str, other: str) -> bool:
    shorter, longer = sorted((set(title_key(name).split()) for name in (one, other)), key=len)
    return same_person(one, other) or shorter <= longer


def _series(sources: _Sources) -> tuple[str | None, float | None]:
    """Return the most trusted series, and the first number that is given for it."""
    named = sources.named
    stated = [(said.series, said.series_index) for said in sources.described]
    stated += [(named.series, named.series_index), (None, index_in_title(named.title))]
    series = next((name for name, _ in stated if name), None)
    if series is None:
        return None, None
    key = loose_title(series)
    numbers = (n for name, n in stated if n is not None and loose_title(name or series) == key)
    # The folder's spelling is the one that the series' untagged books have too.
    is_folders = named.series and loose_title(named.series) == key
    return named.series if is_folders else series, next(numbers, None)
