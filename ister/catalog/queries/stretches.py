"""An item's stretches of present files, in the order of playing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from django.db.models import F, Field, Q, QuerySet
from django.db.models.functions import Coalesce, Greatest

from ister.catalog.kinds import FileState
from ister.catalog.models import File, Item, ItemFile
from ister.catalog.queries.items import by_owner, get_row, grouped_by, owned_by, parse_id
from ister.catalog.queries.parts import BY_NUMBER
from ister.catalog.queries.scope import Scope
from ister.db.prepared import prepared
from ister.errors import NotFoundError

# With an integer field, Django would convert every value again, in Python.
_AS_IT_IS: "Field[int, int]" = Field()


class Stretch(NamedTuple):
    """An item's part of a file. Times are in the file, and a length of 0 is unknown."""

    id: int  # Of the link.
    item_id: int
    file_id: int
    start_ms: int
    length_ms: int
    file_ms: int
    part: int  # Of a film in several files; otherwise 0.
    edition: str | None
    is_extra: bool

    @property
    def end_ms(self) -> int:
        return self.start_ms + self.length_ms

    @property
    def is_whole_file(self) -> bool:
        return self.start_ms == 0 and not 0 < self.length_ms < self.file_ms

    def estimated_size(self, file_size: int) -> int:
        """Return its share of the file's bytes; all of them, if the file's length is unknown."""
        return file_size * self.length_ms // self.file_ms if self.file_ms else file_size


def present_links(scope: Scope | None, *, extras: bool = False) -> QuerySet[ItemFile]:
    """Return the links of present files, with `length_ms`. Without a scope, in any library."""
    links = ItemFile.objects.all() if extras else ItemFile.objects.filter(is_extra=False)
    links = links.filter(scope.shows_file("file__") if scope else ("file__state", FileState.OK))
    length_ms = Coalesce("duration_ms", F("file__duration_ms") - F("start_ms"), 0)
    return links.annotate(length_ms=Greatest(length_ms, 0, output_field=_AS_IT_IS))


def stretches_of(
    scope: Scope | None, item_ids: Iterable[int], *, extras: bool = False
) -> dict[int, list[Stretch]]:
    """Return each item's stretches: edition by edition, part by part, and any `extras` last."""
    found = defaultdict(list)
    for stretch in map(Stretch._make, _stretch_rows(item_ids, scope, extras)):
        found[stretch.item_id].append(stretch)
    return found


def first_files(scope: Scope, item_ids: Iterable[int]) -> dict[int, tuple[Stretch, File]]:
    """Return the first stretch of each item that has one, and its file."""
    firsts = [own[0] for own in stretches_of(scope, item_ids).values()]
    files = {file.pk: file for file in _files(stretch.file_id for stretch in firsts)}
    return {one.item_id: (one, files[one.file_id]) for one in firsts if one.file_id in files}


def part_totals(scope: Scope, whole_ids: Iterable[int]) -> dict[int, tuple[int, int]]:
    """Return how many parts of each item have a file, and the length of their first stretches."""
    lengths_ms: dict[int, dict[int, int]] = defaultdict(dict)
    for whole_id, part_id, length_ms in _part_lengths(whole_ids, scope):
        lengths_ms[whole_id].setdefault(part_id, length_ms)
    return {pk: (len(own), sum(own.values())) for pk, own in lengths_ms.items()}


def with_a_file(scope: Scope, item_ids: Sequence[int]) -> list[int]:
    """Return those of the items that have a file, which a podcast's episode may lack."""
    found = set(present_links(scope).filter(item__among=item_ids).values_list("item", flat=True))
    return [pk for pk in item_ids if pk in found]


def with_own_stretch(item_ids: Iterable[int]) -> set[int]:
    """Return those of the items that may be only a part of their file."""
    return {item_id for (item_id,) in _bounded(item_ids)}


@prepared
def _bounded(item_ids: Iterable[int]) -> QuerySet[Any, Any]:
    bounded = ItemFile.objects.filter(Q(start_ms__gt=0) | Q(duration_ms__isnull=False))
    return bounded.filter(item__among=item_ids).values_list("item")


def files_of(
    scope: Scope, item_ids: Iterable[int], *, extras: bool = False, related: str | None = None
) -> dict[int, list[File]]:
    """Return each item's files in the order of its stretches; or else only its `extras`."""
    if related:
        return grouped_by(
            _linked_files(scope, extras).select_related(related), "links__item_id", item_ids
        )
    return by_owner(_files_of(item_ids, scope, extras), "links__item_id")


@prepared
def _files_of(item_ids: Iterable[int], scope: Scope, extras: bool) -> QuerySet[File]:
    return owned_by(_linked_files(scope, extras), "links__item_id", item_ids)


def _linked_files(scope: Scope, extras: bool) -> QuerySet[File]:
    return scope.files().filter(links__is_extra=extras).order_by(*_order("links__", ""))


def items_in(
    scope: Scope, file_ids: Iterable[int], *, extras: bool = False
) -> dict[int, list[Item]]:
    """Return the items that each file holds, as they come in it. With `extras`, a trailer's too."""
    held = scope.items().filter(links__is_extra__in={False, extras})
    return grouped_by(held.order_by("links__start_ms", *BY_NUMBER), "links__file_id", file_ids)


def find_link(scope: Scope, link_id: object) -> ItemFile:
    """Return a stretch's row, to be edited."""
    links = present_links(scope).filter(scope.shows_item("item__"))
    return get_row(links, link_id, "There is no such file. It may have been removed.")


def parse_media_id(value: object) -> tuple[int, int | None]:
    """Return the file and the item of "13-14", or the file and None of "13". Junk gives 0."""
    file_id, dash, item_id = str(value).partition("-")
    return parse_id(file_id), parse_id(item_id) if dash else None


def find_media(scope: Scope, media_id: object) -> tuple[File, Stretch | None]:
    """Return the file that a media id names, and its stretch if that is less than the file."""
    file_id, item_id = parse_media_id(media_id)
    file = get_row(scope.files().select_related("directory"), file_id, "No such file.")
    if item_id is None:
        return file, None
    for stretch in stretches_of(scope, [item_id], extras=True)[item_id]:
        if stretch.file_id == file_id:
            return file, None if stretch.is_whole_file else stretch
    raise NotFoundError("No such file.")


def next_part(stretches: Sequence[Stretch], current: Stretch) -> Stretch | None:
    """Return what follows in a film of several files."""
    later = (each for each in stretches if each.part > current.part > 0 and not each.is_extra)
    return next((each for each in later if each.edition == current.edition), None)


def played_in_turn(stretches: Sequence[Stretch]) -> Iterator[Stretch]:
    """Yield an item's first stretch and the parts that follow that."""
    stretch = stretches[0] if stretches and not stretches[0].is_extra else None
    while stretch:
        yield stretch
        stretch = next_part(stretches, stretch)


def total_length_ms(stretches: Sequence[Stretch]) -> int:
    return sum(stretch.length_ms for stretch in played_in_turn(stretches))


@prepared
def _stretch_rows(item_ids: Iterable[int], scope: Scope | None, extras: bool) -> QuerySet[Any, Any]:
    links = present_links(scope, extras=extras).order_by("item", *_order("", "file__"))
    links = links.annotate(file_ms=Coalesce("file__duration_ms", 0, output_field=_AS_IT_IS))
    return links.filter(item__among=item_ids).values_list(*Stretch._fields)


@prepared
def _part_lengths(whole_ids: Iterable[int], scope: Scope) -> QuerySet[Any, Any]:
    links: QuerySet[Any] = present_links(scope)
    links = links.filter(item__parent__among=whole_ids, item__visible=True)
    return links.order_by(*_order("", "file__")).values_list("item__parent", "item", "length_ms")


@prepared
def _files(file_ids: Iterable[int]) -> QuerySet[File]:
    return File.objects.filter(pk__among=file_ids)


def _order(link: str, file: str) -> list[Any]:
    edition = F(f"{link}edition").asc(nulls_first=True)
    return [f"{link}is_extra", edition, f"{link}part", f"{file}sort_name", f"{file}pk"]
