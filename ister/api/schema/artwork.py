"""Choosing an item's pictures."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from graphene import ID, Argument, Boolean, Float, InputObjectType, Int, ObjectType, String

from ister.api.engine.context import Context
from ister.api.engine.declare import enum_of, field, list_of, mutation, query, required, value
from ister.api.schema.objects import Image, MetadataSource
from ister.api.targets import image_target
from ister.catalog import kinds, models
from ister.catalog.kinds import PICTURED_KINDS
from ister.catalog.queries.items import parse_id
from ister.catalog.queries.pictures import find_image
from metadata import artwork
from metadata.findings import RemotePicture

ImageType = enum_of("ImageType", "What a picture is for.", kinds.ImageType)
ImageTargetInput = type(
    "ImageTargetInput",
    (InputObjectType,),
    {"__doc__": "Exactly one id.", **{f"{kind}_id": ID() for kind in PICTURED_KINDS}},
)
SLOT: dict[str, Any] = {
    "target": Argument(required(ImageTargetInput)),
    "type": Argument(required(ImageType)),
}


class _Slot(NamedTuple):
    item: models.Item
    type: kinds.ImageType


class RemoteImageCandidate(ObjectType):
    preview_url = value(required(String), lambda picture: picture.preview_url or picture.url)
    source_uri = value(required(String), "url")
    source = value(required(MetadataSource), "source")
    width = Int()
    height = Int()
    language = String()
    score = Float()


class ImageCandidates(ObjectType):
    current = value(required(list_of(Image)), lambda slot: artwork.current_images(*slot))


@field(ImageCandidates, required(list_of(RemoteImageCandidate)))
def remote(slot: _Slot, context: Context) -> list[RemotePicture]:
    """What its providers offer; empty while they cannot be reached."""
    return artwork.remote_images(*slot)


@query(required(ImageCandidates), admin=True, **SLOT)
def image_candidates(context: Context, target: Mapping[str, object], type: str) -> _Slot:
    return _Slot(image_target(context.user, target), kinds.ImageType(type))


@mutation(required(Image), admin=True, image_id=ID(required=True))
def select_image(context: Context, image_id: str) -> models.Image:
    return artwork.select_image(find_image(context.scope, parse_id(image_id)))


@mutation(required(Image), admin=True, source_uri=String(required=True), **SLOT)
def select_remote_image(context: Context, source_uri: str, **slot: Any) -> models.Image:
    """Download one of the `imageCandidates`, and select it."""
    return artwork.select_remote_image(*image_candidates(context, **slot), source_uri)


@mutation(required(Boolean), admin=True, **SLOT)
def clear_selected_image(context: Context, **slot: Any) -> bool:
    artwork.clear_selection(*image_candidates(context, **slot))
    return True


@mutation(required(Boolean), admin=True, image_id=ID(required=True))
def delete_image(context: Context, image_id: str) -> bool:
    """It does not come back with a scan or a refresh. A file in a library stays where it is."""
    artwork.delete_image(find_image(context.scope, parse_id(image_id)))
    return True
