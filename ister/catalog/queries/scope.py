"""What a viewer may see. Every query, search, image and stream starts from here."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from django.db.models import Exists, OuterRef, Q, QuerySet

import ister.db.bulk  # noqa: F401  (It registers the `among` lookup.)
from ister.catalog.kinds import (
    ACTING,
    PERFORMING,
    CreditType,
    FileRole,
    FileState,
    ItemKind,
    LibraryType,
)
from ister.catalog.models import Credit, File, Folder, Item, Library, Line

_MAKING = (*PERFORMING, CreditType.AUTHOR)
_WITH_CASTS = (LibraryType.MOVIE, LibraryType.SHOW)


class Allowed(NamedTuple):
    """The libraries of which an age limit hides a part, and the ids that it leaves of them."""

    libraries: frozenset[int]
    items: frozenset[int]
    files: frozenset[int]
    folders: frozenset[int]


@dataclass(frozen=True, slots=True)
class Scope:
    """What a user, or DLNA, sees. Make one for each request; a user's with `scope_of`."""

    library_ids: tuple[int, ...]
    # Each library's revision. So a scope equals an earlier one only while nothing in it has
    # changed, and serves as the version of a cached list.
    revisions: tuple[int, ...]
    age_limit: tuple[int, str] | None = None  # The age, and the country whose ratings count.
    allowed: Allowed | None = field(default=None, compare=False, repr=False)

    @property
    def key(self) -> tuple[object, ...]:
        """What tells this viewer's cached lists from another's."""
        return self.library_ids, self.age_limit

    @classmethod
    def of(cls, libraries: Iterable[Library]) -> Self:
        ordered = sorted(libraries, key=lambda library: library.pk)
        return cls(tuple(one.pk for one in ordered), tuple(one.revision for one in ordered))

    def only(self, library_id: int | None) -> "Scope":
        """Narrow the scope to one library, if one is given."""
        if library_id is None:
            return self
        if library_id not in self.library_ids:
            return Scope((), ())
        revision = self.revisions[self.library_ids.index(library_id)]
        return replace(self, library_ids=(library_id,), revisions=(revision,))

    def covers(self, library_id: int | None, rows: str, pk: int) -> bool:
        """Say whether one of the "items" or "files" is within the libraries and the age limit."""
        if self.allowed and library_id in self.allowed.libraries:
            return library_id in self.library_ids and pk in getattr(self.allowed, rows)
        return library_id in self.library_ids

    def covers_item(self, path: str = "") -> Q:
        """Like `shows_item`, but also match the items whose files are gone."""
        return self._covering("items", path, "library")

    def _covering(self, rows: str, path: str, library: str) -> Q:
        among = f"{path}{library}__among"
        covered = Q((among, self.library_ids))
        if self.allowed and not self.allowed.libraries.isdisjoint(self.library_ids):
            whole = [pk for pk in self.library_ids if pk not in self.allowed.libraries]
            covered &= Q((among, whole)) | Q((f"{path}pk__among", getattr(self.allowed, rows)))
        return covered

    def shows_item(self, path: str = "") -> Q:
        """Match visible items, or with a path such as "item__", the rows that refer to one."""
        return Q((f"{path}visible", True)) & self.covers_item(path)

    def shows_file(self, path: str = "") -> Q:
        """Match present files, or with a path such as "file__", the rows that refer to one."""
        covered = self._covering("files", path, "directory__library")
        return Q((f"{path}state", FileState.OK)) & covered

    def shows_folder(self, path: str = "") -> Q:
        return Q((f"{path}missing", False)) & self._covering("folders", path, "directory__library")

    def from_no_hidden_file(self) -> Q:
        """Match the pictures, descriptions or lines that come from a visible file or from none.

        A playlist or a person can draw on the files of several libraries.
        """
        return Q(file=None) | self.shows_file("file__")

    def items(self) -> QuerySet[Item]:
        """Return the visible items. For people, use `people`."""
        return Item.objects.filter(self.shows_item())

    def people(self) -> QuerySet[Item]:
        return Item.objects.filter(self.shows_person(), kind=ItemKind.PERSON)

    def listable(self, kind: str) -> QuerySet[Item]:
        """Return what a list of this kind draws on. That of people has artists, authors, actors."""
        if kind != ItemKind.PERSON:
            return self.items()
        # Where nobody acts, every actor's roles would be searched in vain.
        with_casts = Library.objects.filter(pk__among=self.library_ids, type__in=_WITH_CASTS)
        types = (*_MAKING, *ACTING) if with_casts.exists() else _MAKING
        return Item.objects.filter(self.shows_person(types=types))

    def shows_person(
        self, path: str = "", *, of_visible_work: bool = False, types: Collection[str] = ()
    ) -> Q:
        """Match the people of visible works: their makers, and those credited in one of `types`.

        `of_visible_work` skips the search for such a work, where the caller came from one.
        """
        free = Q((f"{path}library", None))
        if not of_visible_work:
            person = OuterRef(f"{path}pk")
            credits = Credit.objects.filter(self.shows_item("item__"), person=person)
            credits = credits.filter(type__in=types) if types else credits
            free &= Q(Exists(self.items().filter(person=person)) | Exists(credits))
        return self.shows_item(path) | free

    def folders(self) -> QuerySet[Folder]:
        return Folder.objects.filter(self.shows_folder())

    def files(self) -> QuerySet[File]:
        return File.objects.filter(self.shows_file())

    def files_in_folders(self) -> QuerySet[File]:
        """Return the files that a folder shows. A playlist shows as a folder of its own."""
        return self.files().exclude(role__in=(FileRole.PLAYLIST, FileRole.IGNORED))

    def lines(self) -> QuerySet[Line]:
        return Line.objects.filter(self.shows_folder("folder__"), self.from_no_hidden_file())
