"""An admin's choice of pictures. What was chosen is kept outside the cache."""

from contextlib import suppress

from ister.catalog.changes import changing_item
from ister.catalog.kinds import USER_SOURCE, DirectoryPurpose, ImageType, Origin
from ister.catalog.models import Directory, Image, Item
from ister.catalog.queries.pictures import shown_images
from ister.catalog.sources import source_of_image, storage_of
from ister.catalog.stores import store
from ister.errors import IsterError
from ister.jobs import todo
from ister.media.pictures import Picture
from ister.storage.base import describe
from metadata import downloads
from metadata.findings import RemotePicture
from metadata.models import Match
from metadata.providers import usable_providers
from metadata.subjects import load_subjects
from metadata.web import AbsentError, ProviderError, Web

# Where a picture that an admin no longer chooses stands among the providers'.
UNCHOSEN_RANK = 100
TOO_LARGE = f"The picture is larger than {downloads.MAX_PICTURE_BYTES >> 20} MiB. Scale it down."


def current_images(item: Item, image_type: ImageType) -> list[Image]:
    return list(shown_images().filter(item=item, type=image_type))


def remote_images(item: Item, image_type: ImageType) -> list[RemotePicture]:
    """Return what the item's providers offer, the best first. One that fails offers nothing."""
    return ask_for_images(item, image_type)[0]


def ask_for_images(item: Item, image_type: ImageType) -> tuple[list[RemotePicture], list[str]]:
    """Return `remote_images`, and why each provider that failed did."""
    failures = []
    matched = Match.objects.filter(item=item).exclude(external_id=None)
    external_ids = dict(matched.values_list("provider", "external_id"))
    found: dict[str, RemotePicture] = {}
    for subject in load_subjects([item.pk]):
        for provider in usable_providers(Web()):
            if external_id := external_ids.get(provider.name):
                try:
                    offered = provider.pictures(subject, external_id)
                except AbsentError:
                    continue
                except ProviderError as error:
                    failures.append(str(error))
                    continue
                found |= {one.url: one for one in offered if one.type == image_type}
    return sorted(found.values(), key=lambda picture: -(picture.score or 0)), failures


def select_image(image: Image) -> Image:
    if image.directory and image.directory.purpose == DirectoryPurpose.CACHE:
        try:
            with source_of_image(image).open() as stream:
                picture = _checked(stream.read())
        except OSError as error:
            raise IsterError(f"The picture cannot be read now: {describe(error)}.") from error
        image.directory, image.path = _keep(picture)
    return _select(image)


def select_remote_image(item: Item, image_type: ImageType, url: str) -> Image:
    """Fetch and select a picture that a provider offers. No other URL is fetched."""
    web = Web()
    if source := downloads.source_of_url(url, web.settings):
        offer: RemotePicture | None = RemotePicture(image_type, source, url)
    else:
        offer = next((one for one in remote_images(item, image_type) if one.url == url), None)
    if offer is None:
        raise IsterError(
            "That is none of this item's image candidates. Upload the picture instead."
        )
    picture = downloads.fetch_picture(web, url, public_only=offer.public_only)
    slot = {"item": item, "type": image_type, "source": offer.source, "source_uri": url}
    image = Image.objects.filter(**slot).first()
    image = image or Image(origin=Origin.PROVIDER, rank=UNCHOSEN_RANK, **slot)
    image.directory, image.path = _keep(picture)
    image.blurhash_version = 0
    return _select(image)


def upload_image(item: Item, image_type: ImageType, data: bytes) -> Image:
    directory, path = _keep(_checked(data))
    slot = {"item": item, "type": image_type, "source": USER_SOURCE, "path": path}
    image = Image.objects.filter(**slot).first() or Image(**slot)
    image.origin, image.directory = Origin.MANUAL, directory
    return _select(image)


def clear_selection(item: Item, image_type: ImageType) -> None:
    """Go back to the automatic choice. Uploads stay among the candidates."""
    with changing_item(item.pk):
        images = Image.objects.filter(item=item, type=image_type)
        images.filter(origin=Origin.MANUAL).update(origin=Origin.PROVIDER, rank=UNCHOSEN_RANK)
        images.update(selected=False)


def delete_image(image: Image) -> None:
    """Delete an upload, or hide any other picture for good. A library's file is not touched."""
    row = Image.objects.filter(pk=image.pk)
    with changing_item(image.item_id):
        if image.source != USER_SOURCE:
            row.update(dismissed=True, selected=False)
            return
        row.delete()
    directory, path = image.directory, image.path
    is_kept = directory is not None and directory.purpose == DirectoryPurpose.KEPT
    is_shared = Image.objects.filter(directory=directory, path=path).exists()
    if directory and path and is_kept and not is_shared:
        with suppress(OSError):
            storage_of(directory).delete(path)


def _checked(data: bytes) -> Picture:
    if len(data) > downloads.MAX_PICTURE_BYTES:
        raise IsterError(TOO_LARGE)
    return downloads.checked(data)


def _keep(picture: Picture) -> tuple[Directory, str]:
    path = downloads.path_of(picture)
    return store(path, picture.data, DirectoryPurpose.KEPT), path


def _select(image: Image) -> Image:
    with changing_item(image.item_id):
        Image.objects.filter(item=image.item_id, type=image.type).update(selected=False)
        image.selected, image.dismissed = True, False
        image.save()
        todo.request("cache_blurhash")
    return image
