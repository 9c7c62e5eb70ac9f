"""The metadata and the pictures of items."""

from copy import copy

from graphene import String

from ister.api.engine.batching import batched, in_scope, referenced
from ister.api.engine.context import Context
from ister.api.engine.declare import add_field, field, list_of, required
from ister.api.schema.libraries import directories_of, full_path
from ister.api.schema.objects import TYPES, Directory, Image, Metadata, Show
from ister.catalog import models
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Item
from ister.catalog.queries.metadata import metadata_of, with_edits
from ister.catalog.queries.pictures import images_of

_ITEM_TYPES = tuple(TYPES.values())


@field(_ITEM_TYPES, list_of(Metadata))
@batched
def metadata(items: list[Item], context: Context) -> dict[int, list[models.Metadata]]:
    """The most trusted first: an admin's, an NFO's, the file's own, a provider's.

    An admin's edits show in every entry, since a player picks one by its language.
    """
    described = metadata_of(context.scope, [item.pk for item in items])
    for rows in described.values():
        if len(rows) > 1:
            with_edits(rows)
    return described


add_field(_ITEM_TYPES, "images", list_of(Image), in_scope(images_of), "The best first.")


@field(Image, Show)
@batched
def show(pictures: list[models.Image], context: Context) -> dict[int, Item]:
    return referenced(context.items.filter(kind=ItemKind.SHOW), "item_id", pictures)


@field(Image, required(String))
@batched
def path(pictures: list[models.Image], context: Context) -> dict[int, str]:
    """For an embedded picture, the file that holds it."""
    return {image_id: full_path(*place) for image_id, place in _places(pictures).items()}


@field(Image, required(Directory))
@batched
def directory(pictures: list[models.Image], context: Context) -> dict[int, models.Directory]:
    directories = {image_id: place[0] for image_id, place in _places(pictures).items()}
    # Directory.library cannot be null, so a cache counts as part of the library that it serves.
    stored = [image for image in pictures if directories[image.pk].library_id is None]
    for image_id, item in referenced(Item.objects.all(), "item_id", stored).items():
        directories[image_id] = copy(directories[image_id])
        directories[image_id].library_id = item.library_id
    return directories


def _places(pictures: list[models.Image]) -> dict[int, tuple[models.Directory, str]]:
    stored = directories_of(image for image in pictures if image.path is not None)
    in_files = [image for image in pictures if image.pk not in stored]
    files = referenced(models.File.objects.all(), "file_id", in_files)
    holders = directories_of(files.values())
    places = {
        image.pk: (stored[image.pk], image.path or "") for image in pictures if image.pk in stored
    }
    return places | {image_id: (holders[file.pk], file.path) for image_id, file in files.items()}
