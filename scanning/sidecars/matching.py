"""Which file or item a sidecar belongs to."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from ister.catalog.identity import normalize, stem_key, title_key
from ister.catalog.kinds import LIBRARIES, ItemKind, LibraryType
from ister.media.facts import Description
from ister.storage.names import join, legible, parent_of
from scanning import naming
from scanning.naming.meanings import Artwork, Episode, Meaning, Movie, Nfo, TrackFile
from scanning.naming.subtitles import labelled
from scanning.naming.text import clean

# Mixed tags can make a few albums of one folder; they share its cover. A heap of them does not.
_MAX_ALBUMS_PER_COVER = 3


@dataclass(frozen=True, slots=True)
class Work:
    id: int
    kind: str
    name: str
    number: float | None
    parent: "Work | None"
    person: "Work | None"

    def family(self) -> Iterable["Work"]:
        """Yield itself, what holds it, and who made the whole (not a compilation's guest)."""
        yield self
        if self.parent is not None:
            yield from self.parent.family()
        if self.person is not None and self.kind != ItemKind.TRACK:
            yield self.person


@dataclass(frozen=True, slots=True)
class MediaFile:
    id: int
    path: str
    is_video: bool
    works: tuple[Work, ...]


@dataclass
class FolderGroup:
    """A folder's media. `works_below` is only asked when the folder itself holds none."""

    library_type: LibraryType
    path: str
    media: list[MediaFile]
    works_below: Callable[[], Iterable[Work]]

    def videos_of(self, path: str, track: TrackFile) -> tuple[list[MediaFile], TrackFile]:
        """Return the videos of a subtitle or audio file, and what its name says beyond theirs."""
        stem = clean(legible(path)).rpartition("/")[2].rpartition(".")[0]
        named = self._by_stem.get(normalize(track.stem or ""))
        # The longest name wins: "Heat.Redux.en" is not for "Heat".
        for end in (len(stem), *(at for at in range(len(stem) - 1, 0, -1) if stem[at] == ".")):
            if named and end <= len(track.stem or ""):
                break
            if normalize(stem[:end]) in self._by_stem and self._ends_a_name(stem[:end], track):
                track = labelled(type(track), stem[:end], stem[end:])
                break
        videos = self._named(path, track.stem)
        if not videos and self.library_type is LibraryType.MOVIE:
            videos = self._of_version(track.stem) if self._single(ItemKind.MOVIE) else []
        if not videos and track.stem is None and len(self.media) == 1:
            videos = self.media
        return [video for video in videos if video.is_video], track

    def _ends_a_name(self, stem: str, track: TrackFile) -> bool:
        """Tell "Alien (1979).Signs" from "Alien.Resurrection", whose film is not there."""
        is_whole = len(stem) >= len(track.stem or "")
        return is_whole or not stem.replace(".", "").isalpha() or bool(self._single(ItemKind.MOVIE))

    def _of_version(self, stem: str | None) -> list[MediaFile]:
        """Return the folder's files, but for versions and parts that the name rules out."""
        meant = self._meaning(join(self.path, f"{stem}.mkv")) if stem else None
        if not isinstance(meant, Movie) or len(self.media) == 1:
            return self.media
        return [
            file
            for file in self.media
            if isinstance(own := self._meaning(file.path), Movie)
            and meant.edition in (None, own.edition)
            and meant.part in (None, own.part)
        ]

    def _meaning(self, path: str) -> Meaning:
        return naming.interpret(self.library_type, path)

    def pictured_by(self, path: str, artwork: Artwork) -> list[Work]:
        if artwork.season is not None:
            seasons = self._of_kind(ItemKind.SEASON) if self._single(ItemKind.SHOW) else []
            return [season for season in seasons if season.number == artwork.season]
        return self._subjects(path, artwork.stem, artwork.subject)

    def described_by(
        self, path: str, nfo: Nfo, descriptions: tuple[Description, ...]
    ) -> list[tuple[Work, Description]]:
        if not descriptions:
            return []
        said = descriptions[0].subject
        subject = nfo.subject or (ItemKind(said) if said else None)
        works = self._subjects(path, nfo.stem, subject)
        is_plain = len(descriptions) == 1 and len(works) < 2
        if is_plain or (works and works[0].kind != ItemKind.EPISODE):
            return [(work, descriptions[0]) for work in works]
        numbered = {description.episode: description for description in descriptions}
        if matched := [(w, numbered[int(w.number or 0)]) for w in works if w.number in numbered]:
            return matched
        return list(zip(works, descriptions, strict=False))

    def owner_of_extras(self) -> list[Work]:
        return self._single(LIBRARIES[self.library_type].main_kind) if self.path else []

    def _subjects(self, path: str, stem: str | None, subject: ItemKind | None) -> list[Work]:
        if files := self._named(path, stem):
            kinds = (subject,) if subject else set(ItemKind) - {ItemKind.TRACK, ItemKind.CHAPTER}
            found = (
                next((member for member in work.family() if member.kind in kinds), None)
                for file in files
                for work in file.works
            )
            return list(dict.fromkeys(filter(None, found)))
        if not self.path and len(self._of_kind(LIBRARIES[self.library_type].main_kind)) != 1:
            return []
        if subject is not None:
            return self._single(subject)
        # A name that fits no file is a leftover, unless the folder is about one work anyway.
        if stem is not None and self.library_type in (LibraryType.SHOW, LibraryType.COMIC):
            return []
        return self._subject_of_folder()

    def _subject_of_folder(self) -> list[Work]:
        main = self._of_kind(LIBRARIES[self.library_type].main_kind)
        if self.library_type is LibraryType.SHOW and len(main) == 1:
            above = parent_of(self.path)
            is_top = not above or (_is_named(self.path, main[0]) and not _is_named(above, main[0]))
            return main if is_top else self._single(ItemKind.SEASON)
        if self.library_type in (LibraryType.MUSIC, LibraryType.BOOK):
            own = bool(self.media) and len(main) == 1 and _is_named(self.path, main[0])
            for kind in () if own else (ItemKind.SERIES, ItemKind.PERSON):
                if named := [work for work in self._single(kind) if _is_called(self.path, work)]:
                    return named
            if not self.media:
                return (
                    self._single(ItemKind.PERSON) if self.library_type is LibraryType.MUSIC else []
                )
        limit = _MAX_ALBUMS_PER_COVER if self.library_type is LibraryType.MUSIC else 1
        in_reach = self.media or self.library_type is LibraryType.COMIC
        return main if in_reach and len(main) <= limit else []

    def _named(self, path: str, stem: str | None) -> list[MediaFile]:
        """Return the files with this name, or else the episode that the name means."""
        if stem is None:
            return []
        if files := self._by_stem.get(normalize(stem)):
            return [file for file in files if parent_of(file.path) == parent_of(path)] or files
        if self.library_type is not LibraryType.SHOW:
            return []
        meant = self._meaning(join(self.path, f"{stem}.mkv"))
        if not isinstance(meant, Episode) or not meant.episodes:
            return []
        files = self._by_episode.get((meant.season, meant.episodes[0]), [])
        if len(files) < 2:
            return files
        return [file for file in files if _may_be_same(meant, self._meaning(file.path))]

    @cached_property
    def _by_stem(self) -> dict[str, list[MediaFile]]:
        found = defaultdict(list)
        for file in self.media:
            found[stem_key(file.path)].append(file)
        return found

    @cached_property
    def _by_episode(self) -> dict[tuple[float | None, float | None], list[MediaFile]]:
        found = defaultdict(list)
        for file in self.media if len(self._of_kind(ItemKind.SHOW)) == 1 else ():
            for work in file.works:
                found[work.parent.number if work.parent else None, work.number].append(file)
        return found

    @cached_property
    def _works(self) -> dict[str, list[Work]]:
        works = [work for file in self.media for work in file.works]
        if self.library_type is LibraryType.SHOW or not works:
            works += self.works_below()
        by_kind: dict[str, dict[int, Work]] = defaultdict(dict)
        for work in works:
            for member in work.family():
                by_kind[member.kind][member.id] = member
        return {kind: list(members.values()) for kind, members in by_kind.items()}

    @cached_property
    def _namesakes(self) -> list[Work]:
        return [work for work in self._of_kind(ItemKind.PERSON) if _is_called(self.path, work)]

    def _of_kind(self, kind: ItemKind) -> list[Work]:
        return self._works.get(kind, [])

    def _single(self, kind: ItemKind) -> list[Work]:
        works = self._of_kind(kind)
        if kind is ItemKind.PERSON and len(works) > 1:
            works = self._namesakes
        return works if len(works) == 1 else []


def _may_be_same(meant: Episode, own: Meaning) -> bool:
    """Say whether a sidecar's name fits a video that has its numbers: "S01E01b" fits no "a"."""
    if not isinstance(own, Episode):
        return True
    stated = dict(own.traits, segment=own.segment, edition=own.edition)
    wanted = dict(meant.traits, segment=meant.segment, edition=meant.edition)
    return all(stated.get(name) in (None, value) for name, value in wanted.items() if value)


def _is_named(folder: str, work: Work) -> bool:
    return title_key(work.name) in title_key(legible(folder).rpartition("/")[2])


def _is_called(folder: str, work: Work) -> bool:
    """Stricter than `_is_named`: "Beck - Odelay" is named after Beck, but is not his folder."""
    return title_key(work.name) == title_key(legible(folder).rpartition("/")[2].partition(" (")[0])
