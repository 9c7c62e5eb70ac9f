"""The metadata and the pictures of items."""

from copy import copy
from dataclasses import dataclass
from typing import Any

from graphene import String

from ister.api.engine.batching import batched, in_scope, referenced
from ister.api.engine.context import Context
from ister.api.engine.declare import add_field, field, list_of, required
from ister.api.schema.libraries import directories_of, full_path
from ister.api.schema.objects import TYPES, Directory, Image, Metadata, Show
from ister.catalog import models
from ister.catalog.kinds import LOCAL_SOURCE, ItemKind
from ister.catalog.models import Item
from ister.catalog.queries.metadata import FIELDS, metadata_of, winner, with_edits
from ister.catalog.queries.pictures import images_of

_ITEM_TYPES = tuple(TYPES.values())
# The Ister player reads only the entries in these languages, in this order.
_PLAYER_LANGUAGES = ("nld", "eng", None)


@dataclass(slots=True)
class _AddedEntry:
    """Holds the texts that a player would find in no other entry."""

    id: str
    source: str
    source_uri: str | None
    language: None = None
    title: str | None = None
    description: str | None = None
    tagline: str | None = None
    released: str | None = None
    genre: str | None = None


@field(_ITEM_TYPES, list_of(Metadata))
@batched
def metadata(items: list[Item], context: Context) -> dict[int, list[Any]]:
    """The most trusted first: an admin's, an NFO's, the file's own, a provider's.

    Players pick an entry by its language. So an admin's edits show in every entry, and the texts
    that win show in the first that is Dutch, English or without a language, which may be added.
    """
    described = metadata_of(context.scope, [item.id for item in items])
    return {item.id: _for_players(item, described[item.id]) for item in items}


add_field(
    _ITEM_TYPES,
    "metadata_by_source",
    list_of(Metadata),
    in_scope(metadata_of),
    "Like `metadata`, but each entry holds only what its own source says.",
)


def _for_players(item: Item, rows: list[Any]) -> list[Any]:
    if len(rows) == 1 and rows[0].title and rows[0].language in _PLAYER_LANGUAGES:
        return rows
    with_edits(rows)
    read = [row for language in _PLAYER_LANGUAGES for row in rows if row.language == language]
    unseen = {}
    for name in FIELDS:
        if best := winner(rows, name):
            if shown := winner(read, name):
                setattr(shown, name, getattr(best, name))
            else:
                unseen[name] = best
    if not unseen and winner(rows, "title"):
        return rows
    # The source is whom a player credits for the text.
    credited = unseen.get("description") or next(iter(unseen.values()), None)
    source = (credited.source, credited.source_uri) if credited else (LOCAL_SOURCE, None)
    added = _AddedEntry(f"item-{item.pk}", *source)
    added.title = None if winner(rows, "title") else item.title
    for name, row in unseen.items():
        setattr(added, name, getattr(row, name))
    return [*rows, added]


@field(_ITEM_TYPES, list_of(Image))
@batched
def images(items: list[Item], context: Context) -> dict[int, list[models.Image]]:
    """The best first. Local ones are left out where a better one is not, as players prefer them."""
    pictures = images_of(context.scope, [item.pk for item in items])
    for item_id, own in pictures.items():
        if len(own) > 1:
            best_is_local = {image.type: image.source == LOCAL_SOURCE for image in reversed(own)}
            pictures[item_id] = [
                image for image in own if image.source != LOCAL_SOURCE or best_is_local[image.type]
            ]
    return pictures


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
        directories[image_id].library_id = item.library_id or min(context.libraries)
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
