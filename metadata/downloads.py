"""Providers' pictures: wanted with the text, fetched later, and only then swapped in."""

from collections.abc import Sequence
from hashlib import blake2b

from django.db.models import QuerySet
from django.utils import timezone

from ister.catalog.changes import changing_item
from ister.catalog.kinds import DirectoryPurpose, ImageType, Origin
from ister.catalog.models import Image
from ister.catalog.sources import storage_of
from ister.catalog.stores import own_directory, store
from ister.db import bulk
from ister.jobs import todo
from ister.jobs.decoders import decode
from ister.jobs.run import Run
from ister.media.pictures import Picture, check_picture
from ister.net import urls
from metadata.config import MetadataConfig
from metadata.findings import RemotePicture
from metadata.lookup import delay_after, delay_after_failure
from metadata.models import WantedImage
from metadata.providers import PROVIDERS
from metadata.web import AbsentError, OutageError, ProviderError, Service, Web, wikimedia

MAX_PICTURE_BYTES = 20 * 1024 * 1024
CHECK_TIMEOUT_S = 30
_SOURCES = [source for provider in PROVIDERS for source in provider.sources]
_WANTED_COLUMNS = ("item_id", "type", "source", "url", "public_only")


def want(pictures: Sequence[tuple[int, RemotePicture]], *, again: bool = False) -> None:
    """Queue those that their items lack; with `again`, also those that they have."""
    item_ids = {item_id for item_id, _ in pictures}
    images = Image.objects.filter(origin=Origin.PROVIDER)
    settled = images.exclude(selected=False, dismissed=False) if again else images
    present = set(bulk.select(settled, "item", item_ids, "item", "type", "source_uri"))
    wanted = {
        (pk, picture.type.value, picture.source): (picture.url, picture.public_only)
        for pk, picture in pictures
        if (pk, picture.type, picture.url) not in present
    }
    outdated = []
    queued = WantedImage.objects.all()
    for row in bulk.select(queued, "item", item_ids, *_WANTED_COLUMNS, "pk"):
        if wanted.get(row[:3]) == row[3:5] and not again:
            del wanted[row[:3]]  # It keeps its delay.
        elif row[:3] in wanted:
            outdated.append(row[5])
    bulk.delete(WantedImage, outdated)
    bulk.insert(WantedImage, _WANTED_COLUMNS, [(*key, *link) for key, link in wanted.items()])


def lost_pictures(
    images: QuerySet[Image], settings: MetadataConfig
) -> list[tuple[int, RemotePicture]]:
    """Return the downloads whose file is gone from this node's cache."""
    cache = own_directory(DirectoryPurpose.CACHE)
    cached = images.filter(directory=cache, source__in=_SOURCES, dismissed=False)
    storage, lost = storage_of(cache), []
    columns = ("item", "type", "source", "source_uri", "path")
    for item_id, kind, source, url, path in list(cached.values_list(*columns)):
        try:
            storage.stat(path or "")
        except FileNotFoundError:
            public_only = source_of_url(url or "", settings) is None
            picture = RemotePicture(ImageType(kind), source, url or "", public_only=public_only)
            lost.append((item_id, picture))
    return lost


def source_of_url(url: str, settings: MetadataConfig) -> str | None:
    """Return the source whose configured image host has this URL."""
    bases = {
        "TMDB": settings.tmdb_image_url,
        "COVER_ART_ARCHIVE": settings.cover_art_url,
        "OPEN_LIBRARY": settings.open_library_covers_url,
        "STEAM": settings.steam_url,
    }
    return next((s for s, base in bases.items() if url.startswith(base.rstrip("/") + "/")), None)


def fetch_picture(web: Web, url: str, *, public_only: bool) -> Picture:
    parts = urls.split(url)
    if not parts.is_web:
        raise AbsentError("The picture's address is not http or https")
    name = f"The image host {urls.redact(parts.origin)}"
    is_wikimedia = f".{parts.host}".lower().endswith(".wikimedia.org")
    service = wikimedia(name) if is_wikimedia else Service(name, refusal_remedy="")
    data = web.get(service, url, max_bytes=MAX_PICTURE_BYTES, public_only=public_only)
    return checked(data)


def checked(data: bytes) -> Picture:
    """Return the picture, or raise AbsentError unless it is a whole JPEG, PNG or WebP."""
    [outcome] = decode(check_picture, [data], timeout_s=CHECK_TIMEOUT_S)
    if outcome.value is None:
        raise AbsentError(str(outcome.error))
    return outcome.value


def path_of(picture: Picture) -> str:
    """Name a picture by its content, so that writing it never changes another row's."""
    digest = blake2b(picture.data, digest_size=16).hexdigest()
    return f"artwork/{digest[:2]}/{digest}.{picture.extension}"


def download(run: Run, web: Web, wanted: WantedImage) -> str | None:
    """Fetch one picture, and return the cause if that failed for a reason that may pass."""
    row = WantedImage.objects.filter(pk=wanted.pk)
    attempts = wanted.attempts + 1
    try:
        picture = fetch_picture(web, wanted.url, public_only=wanted.public_only)
    except OutageError:
        return None
    except AbsentError:
        row.update(attempts=attempts, due_at=timezone.now() + delay_after(attempts))
        return None
    except ProviderError as error:
        row.update(attempts=attempts, due_at=timezone.now() + delay_after_failure(attempts))
        return str(error)
    path = path_of(picture)
    directory = store(path, picture.data)
    with run.commit(), changing_item(wanted.item_id):
        if not row.delete()[0]:  # Its item went, or was matched anew.
            return None
        slot = {"item_id": wanted.item_id, "type": wanted.type, "source": wanted.source}
        own = Image.objects.filter(origin=Origin.PROVIDER, **slot)
        replaceable = own.filter(selected=False, dismissed=False)
        replaceable.exclude(source_uri=wanted.url, path=path).delete()
        replaceable.update(directory=directory)
        if not own.filter(source_uri=wanted.url).exists():
            place = {"directory": directory, "path": path, "source_uri": wanted.url}
            Image.objects.create(origin=Origin.PROVIDER, **slot, **place)
            todo.request("cache_blurhash", nudge=False)
    return None
