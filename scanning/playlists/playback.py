"""The bytes of a playlist's line. Everything here blocks, and fails only with an OSError."""

import json
import logging
from base64 import urlsafe_b64decode, urlsafe_b64encode
from hashlib import blake2b
from typing import TYPE_CHECKING

from django.conf import settings
from django.db.models import Q, QuerySet

from ister.catalog.kinds import HIDDEN_CAUSE, FileState
from ister.catalog.models import File, Library, Line
from ister.catalog.sources import source_of
from ister.media.facts import UnreadableError
from ister.media.formats import FORMATS, Medium, extension_of, format_of
from ister.media.subtitles import MAX_SUBTITLE_BYTES, parse_subtitles, to_srt
from ister.net import client, hls, urls
from ister.net.errors import RemoteError, StatusError
from ister.net.payload import Payload
from ister.net.probe import probe, proxied
from ister.streaming.cache import configured_cache, key_of, payload_of_part
from scanning.playlists.entries import FILE_PREFIX, url_named
from scanning.playlists.loading import Address, Text, read_text
from scanning.playlists.local_files import LocalFiles, root_of, spellings

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

logger = logging.getLogger(__name__)


def payload_of(
    line: Line, *, own_url: str, part: str | None = None, libraries: QuerySet[Library] | None = None
) -> Payload:
    """Return the bytes of a line that a player asked for at `own_url`, or of its `?part=`.

    A part is something that the line's HLS manifest names and the player cannot fetch by itself:
    a local file, or a URL with a password. A local file must be in one of the `libraries`, by
    default those that TVs see.
    """
    try:
        return _payload(line, own_url, part, libraries)
    except RemoteError as error:
        # The message names the URL, whose path may be a key. Only the owner's log may have it.
        logger.warning("Cannot play %s: %s", line.title, error)
        if isinstance(error, StatusError):
            raise StatusError(f"its source answered {error.status}", error.status) from error
        raise type(error)("its source does not deliver it") from error


def _payload(
    line: Line, own_url: str, part: str | None, libraries: QuerySet[Library] | None
) -> Payload:
    if part is None:
        target = line.target if line.file_id is None else f"{FILE_PREFIX}{line.file_id}"
        public_only, mime_type, is_hls = line.public_only, line.mime_type, line.is_hls
    else:
        target, public_only = _unseal(line, part)
        kind = format_of(part)
        mime_type, is_hls = kind.mime_type, kind.medium is Medium.PLAYLIST
    if target.startswith(FILE_PREFIX):
        file = _file(line, target, libraries)
        if not is_hls:
            return source_of(file).payload(mime_type)
        address = Address(f"{root_of(file.directory)}/{file.path}", public_only, source_of(file))
    elif is_hls or probe(target, public_only).is_playlist:
        address = Address(target, public_only)
    else:
        return proxied(target, mime_type, public_only)
    return _manifest(line, address, own_url)


def subtitle_payload_of(line: Line) -> Payload:
    """Return the subtitle that the playlist names for this line, as SRT in UTF-8."""
    if line.subtitle is None:
        raise FileNotFoundError("The playlist names no subtitle for this entry")
    try:
        if line.subtitle.startswith(FILE_PREFIX):
            return srt_payload_of(_file(line, line.subtitle))
        limit = MAX_SUBTITLE_BYTES
        data = client.fetch(line.subtitle, public_only=line.public_only, max_bytes=limit).body
        return Payload.of_bytes(
            _as_srt(data, urls.name_of(line.subtitle)), FORMATS["srt"].mime_type
        )
    except UnreadableError as error:
        raise OSError(str(error)) from error


def srt_payload_of(file: File) -> Payload:
    """Return a subtitle file as SRT in UTF-8. Raises UnreadableError if it holds no cues."""

    def convert() -> bytes:
        with source_of(file).open() as stream:
            return _as_srt(stream.read(MAX_SUBTITLE_BYTES + 1), file.path)

    cache = configured_cache()
    # The name says the language, and with it the encoding.
    name = f"{blake2b(file.path.encode(errors='replace'), digest_size=8).hexdigest()}.srt"
    path = cache.keep(cache.folder(key_of(file)) / name, convert)
    return payload_of_part(path, FORMATS["srt"].mime_type)


def _as_srt(data: bytes, path: str) -> bytes:
    from scanning.naming.meanings import Subtitle
    from scanning.naming.subtitles import interpret_track

    folder, _, name = path.rpartition("/")
    language = interpret_track(Subtitle, folder, name.rpartition(".")[0]).language
    cues = parse_subtitles(data, language=language).cues
    return to_srt(cues)


def _file(line: Line, reference: str, libraries: QuerySet[Library] | None = None) -> File:
    """Return a file that the line names, if it is still shared. That can end between scans."""
    own = Q(directory__library=line.folder.directory.library_id)
    others = Library.objects.filter(dlna=True) if libraries is None else libraries
    files = File.objects.filter(own | Q(directory__library__in=others)).select_related("directory")
    present = files.exclude(state=FileState.MISSING).exclude(cause=HIDDEN_CAUSE)
    file = present.filter(pk=int(reference.removeprefix(FILE_PREFIX))).first()
    if file is None:
        raise FileNotFoundError("The playlist names a file that is gone or not shared")
    return file


def _manifest(line: Line, address: Address, own_url: str) -> Payload:
    try:
        text = read_text(address)
    except UnreadableError as error:
        raise OSError(str(error)) from error
    if text.stream_type:
        return proxied(address.target, text.stream_type, address.public_only)
    if not hls.is_manifest(text.content):
        raise OSError("its source is not an HLS stream at the moment")
    files = LocalFiles(line.folder.directory)
    rewritten = hls.rewrite_uris(text.content, lambda uri: _link(line, text, uri, own_url, files))
    return Payload.of_bytes(rewritten.encode(errors="replace"), hls.MIME_TYPE)


def _link(line: Line, text: Text, uri: str, own_url: str, files: LocalFiles) -> str:
    if url := url_named(text.base, uri):
        if urls.split(url).is_web and not urls.holds_account(url):
            return url
        target, name = url, urls.name_of(url)
    elif urls.split(uri).scheme.lower() in ("data", "skd"):  # Keys, inline or for a DRM module.
        return uri
    elif not urls.is_remote(text.base) and (file := files.find(spellings(text.base, uri))):
        target, name = f"{FILE_PREFIX}{file.id}", file.path
    else:
        return f"{own_url}?part=none"
    # Players go by the extension at the very end of a URL.
    extension = extension_of(name)
    suffix = f".{extension}" if extension.isascii() and extension.isalnum() else ""
    return f"{own_url}?part={_seal(line, target, text.public)}{suffix}"


def _cipher() -> "AESSIV":
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

    # SIV is deterministic: a live segment keeps its URL from one reload to the next.
    return AESSIV(blake2b(settings.SECRET_KEY.encode(), person=b"playlist part").digest())


def _seal(line: Line, target: str, public_only: bool) -> str:
    sealed = _cipher().encrypt(json.dumps([target, public_only]).encode(), [b"%d" % line.pk])
    return urlsafe_b64encode(sealed).decode().rstrip("=")


def _unseal(line: Line, part: str) -> tuple[str, bool]:
    from cryptography.exceptions import InvalidTag

    try:
        sealed = urlsafe_b64decode(part.partition(".")[0] + "==")
        target, public_only = json.loads(_cipher().decrypt(sealed, [b"%d" % line.pk]))
    except (InvalidTag, ValueError):
        raise FileNotFoundError("This stream has no such part") from None
    return target, public_only
