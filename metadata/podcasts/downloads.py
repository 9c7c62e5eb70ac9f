"""Downloading episodes. A download is a file of the catalog like any other."""

import errno
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from uuid import uuid4

from django.utils.text import slugify

from ister.catalog.changes import changing_item
from ister.catalog.identity import sort_key
from ister.catalog.kinds import FileRole
from ister.catalog.models import Directory, File, Item, ItemFile, Stream
from ister.catalog.models.files import READ_VERSION
from ister.catalog.queries.stretches import present_links
from ister.catalog.sources import spec_of
from ister.db import bulk
from ister.jobs.run import Run
from ister.logs import one_line
from ister.media.facts import UnreadableError
from ister.media.formats import FORMATS, Medium, extension_of, format_of
from ister.net import client, urls
from ister.net.errors import RefusedError, StatusError, TooLargeError
from ister.net.transfer import Request
from ister.playback.podcast_downloads import request_download
from ister.storage.names import to_disk
from metadata.models import Enclosure
from metadata.podcasts.decoding import decode_one
from metadata.podcasts.places import downloads_directory, folder_of
from scanning.read_task import STREAM_COLUMNS, Reading, ReadTask, read_file

AUTOMATIC_DOWNLOADS = 3
MAX_EPISODE_BYTES = 4 * 1024**3
KEPT_FREE_BYTES = 1024**3
DOWNLOAD_TIMEOUT_S = 2 * 3600  # An enclosure can be a live stream.
_PASSING_STATUSES = (408, 425, 429)
_PLAYABLE = (Medium.AUDIO, Medium.VIDEO)
_EXTENSIONS_BY_TYPE = {
    **{f.mime_type: name for name, f in reversed(FORMATS.items()) if f.medium in _PLAYABLE},
    "audio/x-m4a": "m4a",
    "audio/m4a": "m4a",
    "audio/opus": "opus",
    "video/x-m4v": "m4v",
}


def request_newest(podcast: Item) -> None:
    enclosures = Enclosure.objects.filter(item__parent=podcast).order_by("-item__added_at", "-item")
    for episode_id, settled in enclosures.values_list("item", "settled")[:AUTOMATIC_DOWNLOADS]:
        if not settled:
            request_download(episode_id)


def download_errors(episode_ids: Iterable[int]) -> dict[int, str]:
    """Return why the last download failed, for each episode where it did."""
    failed = Enclosure.objects.exclude(error="")
    return dict(bulk.select(failed, "item", episode_ids, "item", "error"))


def delete_download(episode_id: int) -> None:
    """Forget an episode's download. Its node deletes the file with the expired ones."""
    with changing_item(episode_id) as change:
        change.files.update(ItemFile.objects.filter(item=episode_id).values_list("file", flat=True))
        bulk.delete(File, change.files)


def download(run: Run) -> bool:
    """The stage; its subject is an episode's id. Only an outage is tried again."""
    rows = Enclosure.objects.filter(item=int(run.subject), item__visible=True)
    enclosure = rows.select_related("item__parent").first()
    if enclosure is None or present_links(None).filter(item=enclosure.item).exists():
        return False
    episode = enclosure.item
    assert episode.library_id is not None
    directory = downloads_directory(episode.library_id)
    root, extension = Path(to_disk(directory.location)), _extension(enclosure)
    draft = root / f".{uuid4().hex}.{extension}"
    title = slugify(episode.name, allow_unicode=True)[:50] or "episode"
    path = f"{episode.parent_id}/{title}-{episode.pk}.{extension}"
    try:
        _transfer(enclosure, draft, run.check)
        task = ReadTask(spec_of(directory), draft.name, draft.stat().st_size, FileRole.MEDIA, 0, 0)
        reading = decode_one(read_file, task)
        (root / path).parent.mkdir(exist_ok=True)
        draft.replace(root / path)
    except (OSError, UnreadableError) as error:
        is_final = _is_final(error)
        message = "What the server sent is no audio or video, or is damaged."
        with run.commit():
            reason = message if isinstance(error, UnreadableError) else one_line(str(error))
            rows.update(error=reason, settled=is_final or enclosure.settled)
        if is_final:
            return False
        raise
    finally:
        draft.unlink(missing_ok=True)
    with run.commit():
        _register(episode, directory, path, reading)
        rows.update(error="", settled=True)
    return False


def _extension(enclosure: Enclosure) -> str:
    name = urls.name_of(enclosure.url)
    if format_of(name).medium in _PLAYABLE:
        return extension_of(name)
    fallback = "mp4" if enclosure.mime_type.startswith("video/") else "mp3"
    return _EXTENSIONS_BY_TYPE.get(enclosure.mime_type, fallback)


def _transfer(enclosure: Enclosure, destination: Path, check: Callable[[], None]) -> None:
    request = Request(
        enclosure.url,
        public_only=enclosure.public_only,
        max_bytes=MAX_EPISODE_BYTES,
        timeout_s=DOWNLOAD_TIMEOUT_S,
    )
    room_bytes = shutil.disk_usage(destination.parent).free - KEPT_FREE_BYTES
    with client.open_request(request) as body, destination.open("wb") as file:
        for chunk in body:
            if max(body.size or 0, file.tell() + len(chunk)) > room_bytes:
                raise OSError(errno.ENOSPC, "The data folder's disk would have under 1 GiB free")
            file.write(chunk)
            check()


def _is_final(error: Exception) -> bool:
    if isinstance(error, StatusError):
        return error.status < 500 and error.status not in _PASSING_STATUSES
    return isinstance(error, UnreadableError | RefusedError | TooLargeError)


def _register(episode: Item, directory: Directory, path: str, reading: Reading) -> None:
    assert episode.parent is not None
    with changing_item(episode.pk):
        status = Path(to_disk(f"{directory.location}/{path}")).stat()
        file = File.objects.create(
            directory=directory,
            folder=folder_of(episode.parent, directory),
            path=path,
            sort_name=sort_key(episode.added_at.isoformat()),
            role=FileRole.MEDIA,
            medium=format_of(path).medium,
            size=status.st_size,
            mtime_ns=status.st_mtime_ns,
            facts_json=reading.facts_json,
            duration_ms=reading.duration_ms,
            read_version=READ_VERSION,
            registered=True,
        )
        bulk.insert(Stream, STREAM_COLUMNS, reading.streams, file_id=file.pk)
        ItemFile.objects.create(item=episode, file=file)
