"""What an uploaded file will become in its library, and what looks like a mistake."""

from collections.abc import Mapping

from ister.catalog.identity import title_key
from ister.catalog.kinds import KINDS, LIBRARIES, ItemKind, LibraryType
from ister.catalog.models import Directory, Item
from scanning.naming.library_types import infer_type
from upload.messages import Kind, Recognition

_WORKS = {LibraryType.MOVIE: ItemKind.MOVIE, LibraryType.SHOW: ItemKind.SHOW}
_SAMPLED_PATHS = 200


class Outcomes:
    """Compares a plan's films or episodes with the works that the library has."""

    def __init__(self, directory: Directory, recognised: Mapping[str, Recognition]) -> None:
        self._kind = _WORKS.get(directory.library_type)
        self._years: dict[str, set[int | None]] = {}
        if self._kind and any(one.kind is Kind.MEDIA for one in recognised.values()):
            works = Item.objects.filter(library=directory.library_id, kind=self._kind, visible=True)
            for name, year in works.values_list("name", "stated_year"):
                self._years.setdefault(title_key(name), set()).add(year or None)

    def of(self, path: str, file: Recognition) -> tuple[str | None, str | None]:
        """Return what the file becomes, and a warning."""
        is_work = file.kind is Kind.MEDIA and (file.season is None) == (self._kind == "movie")
        if not (self._kind and is_work and file.title):
            return None, None
        noun, years = KINDS[self._kind].noun, self._years.get(title_key(file.title), set())
        if file.year in years:
            return f"Joins the {noun} that is there", None
        warning = None
        if self._kind is ItemKind.MOVIE and infer_type([path]) is LibraryType.SHOW:
            warning = "It looks like an episode, and would become a film here."
        elif years:
            year = max(years, key=lambda year: year or 0)
            other = f"{file.title} ({year})" if year else file.title
            warning = f'The library has "{other}". To join that {noun}, name the folder like it.'
        return f"A new {noun}", warning


def suggested_type(paths: list[str]) -> str | None:
    """Return the type of library that the files look like, if they tell."""
    guess = infer_type(paths[:: len(paths) // _SAMPLED_PATHS + 1])
    return guess.name if LIBRARIES[guess].lists else None
