"""Choosing an item's cover and background."""

from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.kinds import ImageType
from ister.catalog.models import Image, Item
from ister.catalog.queries.items import parse_id
from ister.catalog.queries.pictures import find_image
from ister.console.contents import find_item
from ister.console.pages import done, page, show
from ister.errors import IsterError, NotFoundError
from metadata import artwork, downloads
from metadata.web import Web

MAX_OFFERS = 24
_SALT = "ister.console.preview"
_PREVIEW_KEPT_S = 3600


@page("GET", "POST")
def choose(request: HttpRequest, user: User, item_id: str, type_name: str) -> HttpResponse:
    item, image_type, error = find_item(scope_of(user), item_id), _type(type_name), ""
    if request.method == "POST":
        try:
            return done(
                request, _change(request, user, item, image_type), "artwork", item.pk, image_type
            )
        except IsterError as refusal:
            error = str(refusal)
    images = artwork.current_images(item, image_type)
    return show(
        request,
        "artwork",
        item=item,
        library=item.library,
        type=image_type,
        images=images,
        error=error,
    )


@page()
def offers(request: HttpRequest, user: User, item_id: str, type_name: str) -> HttpResponse:
    """List what the providers offer. It is slow, so the page asks for it separately."""
    item = find_item(scope_of(user), item_id)
    found, failures = artwork.ask_for_images(item, _type(type_name))
    signed = [
        (one, signing.dumps([one.preview_url or one.url, one.public_only], salt=_SALT))
        for one in found[:MAX_OFFERS]
    ]
    is_matched = item.matches.exclude(external_id=None).exists()
    context = {"item": item, "type": type_name, "is_matched": is_matched, "failures": failures}
    return show(request, "parts/offers", offers=signed, **context)


@page()
def preview(request: HttpRequest, user: User, ticket: str) -> HttpResponse:
    """Relay an offered picture, so that the browser contacts no provider. Its URL is signed."""
    try:
        url, public_only = signing.loads(ticket, salt=_SALT, max_age=_PREVIEW_KEPT_S)
    except signing.BadSignature:
        raise NotFoundError("This preview has expired. Reload the page.") from None
    picture = downloads.fetch_picture(Web(), url, public_only=public_only)
    caching = {"Cache-Control": f"private, max-age={_PREVIEW_KEPT_S}"}
    return HttpResponse(picture.data, f"image/{picture.format}", headers=caching)


def _type(name: str) -> ImageType:
    if name not in tuple(ImageType):
        raise NotFoundError("An item has a cover and a background.")
    return ImageType(name)


def _change(request: HttpRequest, user: User, item: Item, image_type: ImageType) -> str:
    def own(image_id: str) -> Image:
        image = find_image(scope_of(user), parse_id(image_id))
        if (image.item_id, image.type) != (item.pk, image_type):
            raise NotFoundError("There is no such picture. It may have been removed.")
        return image

    sent = request.POST
    if "remove" in sent:
        artwork.delete_image(own(sent["remove"]))
        return "Removed. No file in the library was touched."
    if "automatic" in sent:
        artwork.clear_selection(item, image_type)
        return "Ister chooses again."
    if "use" in sent:
        artwork.select_image(own(sent["use"]))
    elif "fetch" in sent:
        artwork.select_remote_image(item, image_type, sent["fetch"])
    elif uploads := request.FILES.getlist("picture"):
        artwork.upload_image(item, image_type, uploads[0].read(downloads.MAX_PICTURE_BYTES + 1))
    else:
        raise IsterError("Choose a picture first.")
    return f"That is its {image_type} now."


urlpatterns = [
    path("items/<item_id>/artwork/<type_name>", choose, name="artwork"),
    path("items/<item_id>/artwork/<type_name>/offers", offers, name="offers"),
    path("images/offered/<ticket>/preview", preview, name="offer-preview"),
]
