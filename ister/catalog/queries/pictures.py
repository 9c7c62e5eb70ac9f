"""An item's pictures, and the one that stands for it."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol

from django.db.models import OuterRef, Q, QuerySet, Subquery

from ister.catalog.kinds import KINDS, FileState, ImageType, ItemKind, Origin
from ister.catalog.models import Image, Item
from ister.catalog.queries.items import grouped_by, parse_id
from ister.catalog.queries.parts import BY_NUMBER
from ister.catalog.queries.scope import Scope
from ister.db.instances import instances
from ister.db.prepared import prepared
from ister.errors import NotFoundError

_BEST_FIRST = ("-selected", "origin", "rank", "pk")
_COLUMNS = ("pk", "blurhash", "file__revision")


class Pictured(Protocol):
    """An `Item`, or a lighter row of one."""

    @property
    def pk(self) -> int: ...
    @property
    def kind(self) -> str: ...
    @property
    def parent_id(self) -> int | None: ...


class ImageRef(NamedTuple):
    id: int
    blurhash: str | None
    revision: int | None  # Of the file that it comes from.


class Artwork(NamedTuple):
    """An item's best picture of each type, or else that of the nearest item above it."""

    picture: ImageRef | None = None  # The one that stands for it.
    cover: ImageRef | None = None
    background: ImageRef | None = None


def shown_images(scope: Scope | None = None) -> QuerySet[Image]:
    """Return the pictures that can be shown, the best first. Without a scope, in any library."""
    images = Image.objects.filter(dismissed=False).order_by(*_BEST_FIRST)
    present = Q(file=None) | Q(file__state=FileState.OK)
    return images.filter(scope.from_no_hidden_file() if scope else present)


def images_of(scope: Scope, item_ids: Iterable[int]) -> dict[int, list[Image]]:
    """Return each item's own pictures, the best first."""
    return grouped_by(shown_images(scope), "item_id", item_ids)


def images_by_id(image_ids: Iterable[int]) -> dict[int, Image]:
    """Return the whole rows of pictures that `artwork_of` has named."""
    images = Image.objects.filter(pk__among=tuple(image_ids))
    return {image.pk: image for image in instances(images)}


def stills_of(scope: Scope, item_id: int) -> dict[int | None, int]:
    """Return the id of the still that was taken from each of an item's files."""
    stills = shown_images(scope).filter(item=item_id, origin=Origin.GUESS)
    return dict(stills.values_list("file", "pk"))


def find_image(scope: Scope, image_id: object) -> Image:
    # Checked in Python: pages ask for hundreds, and building a query would be most of the cost.
    related = Image.objects.select_related("item", "directory", "file__directory")
    for image in related.filter(pk=parse_id(image_id), dismissed=False):
        item, file = image.item, image.file
        if file and not (
            file.state == FileState.OK and scope.covers(file.directory.library_id, "files", file.pk)
        ):
            break
        if item.visible and scope.covers(item.library_id, "items", item.pk):
            return image
        if item.library_id is None and scope.people().filter(pk=item.pk).exists():
            return image
    raise NotFoundError("No such image.")


def artwork_of(scope: Scope, items: Sequence[Pictured]) -> dict[int, Artwork]:
    """Return the artwork of items that the viewer sees.

    A cover stands for an item, or else a background. An episode is shown wide, so after its own
    cover it takes a background, such as its still. A series takes its first volume's cover.
    """
    parent_ids: dict[int | None, int | None] = {item.pk: item.parent_id for item in items}
    if others := {*parent_ids.values()} - parent_ids.keys() - {None}:
        parent_ids.update(Item.objects.filter(pk__among=others).values_list("pk", "parent"))
    item_ids = {*parent_ids, *parent_ids.values()} - {None}
    covers: dict[int | None, ImageRef] = {}
    backgrounds: dict[int | None, ImageRef] = {}
    for item_id, image_type, *image in _best_last(filter(None, item_ids), scope):
        (covers if image_type == ImageType.COVER else backgrounds)[item_id] = ImageRef(*image)
    bare = [item.pk for item in items if item.kind == ItemKind.SERIES and item.pk not in covers]
    lent = _first_covers(scope, bare) if bare else {}
    pictured = {*covers, *backgrounds, *lent}

    @cache  # An album's tracks, having no pictures of their own, share one answer.
    def choose(pk: int | None, parent: int | None, kind: str) -> Artwork:
        own, top = covers.get(pk), parent_ids.get(parent)
        cover = own or covers.get(parent) or covers.get(top) or lent.get(pk)
        background = backgrounds.get(pk) or backgrounds.get(parent) or backgrounds.get(top)
        preferred = own if KINDS[kind].shape == "wide" else cover
        return Artwork(preferred or background or cover, cover, background)

    return {i.pk: choose(i.pk if i.pk in pictured else None, i.parent_id, i.kind) for i in items}


@prepared
def _best_last(item_ids: Iterable[int], scope: Scope) -> QuerySet[Any, Any]:
    images = shown_images(scope).reverse().filter(item__among=item_ids)
    return images.values_list("item", "type", *_COLUMNS)


def _first_covers(scope: Scope, parent_ids: list[int]) -> dict[int | None, ImageRef]:
    """Return for each item the cover of its first part that has one."""
    covers = shown_images(scope).filter(item=OuterRef("pk"), type=ImageType.COVER)
    parts = scope.items().filter(parent__among=parent_ids).order_by(*BY_NUMBER).reverse()
    best = parts.annotate(cover=Subquery(covers.values("pk")[:1])).values_list("parent", "cover")
    firsts = Image.objects.filter(pk__among=[*{pk: cover for pk, cover in best if cover}.values()])
    return {pk: ImageRef(*image) for pk, *image in firsts.values_list("item__parent", *_COLUMNS)}
