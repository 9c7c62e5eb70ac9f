"""What a viewer may see. Every query, search, image and stream starts from here."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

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
from ister.catalog.models import Credit, File, Item, Library, Line

_MAKING = (*PERFORMING, CreditType.AUTHOR)
_WITH_CASTS = (LibraryType.MOVIE, LibraryType.SHOW)


@dataclass(frozen=True, slots=True)
class Scope:
    """The libraries that a user, or DLNA, sees. Make one for each request."""

    library_ids: tuple[int, ...]
    # Each library's revision. So a scope equals an earlier one only while nothing in it has
    # changed, and serves as the version of a cached list.
    revisions: tuple[int, ...]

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
        return Scope((library_id,), (self.revisions[self.library_ids.index(library_id)],))

    def shows_item(self, path: str = "") -> Q:
        """Match visible items, or with a path such as "item__", the rows that refer to one."""
        return Q((f"{path}visible", True), (f"{path}library__among", self.library_ids))

    def shows_file(self, path: str = "") -> Q:
        """Match present files, or with a path such as "file__", the rows that refer to one."""
        libraries = f"{path}directory__library__among"
        return Q((f"{path}state", FileState.OK), (libraries, self.library_ids))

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

    def files(self) -> QuerySet[File]:
        return File.objects.filter(self.shows_file())

    def files_in_folders(self) -> QuerySet[File]:
        """Return the files that a folder shows. A playlist shows as a folder of its own."""
        return self.files().exclude(role__in=(FileRole.PLAYLIST, FileRole.IGNORED))

    def lines(self) -> QuerySet[Line]:
        listed = Q(folder__missing=False, folder__directory__library__among=self.library_ids)
        return Line.objects.filter(listed, self.from_no_hidden_file())
