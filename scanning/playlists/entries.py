"""Decide what each entry of a playlist is: a line, another playlist, or skipped, and why."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from ister.catalog.identity import sort_key
from ister.catalog.kinds import HIDDEN_CAUSE, FileState
from ister.media.formats import Format, Medium, format_of
from ister.media.text import clean_text
from ister.net import hls, urls
from ister.storage.names import legible
from scanning.playlists.loading import Address, Loaded
from scanning.playlists.local_files import LocalFiles, spellings
from scanning.playlists.parsing import PlaylistEntry

MAX_TITLE_LENGTH = 500
MAX_TARGET_LENGTH = 16_384
BARE_STREAM = Format(Medium.AUDIO, "audio/mpeg")  # What a URL mostly is whose name does not say.
FILE_PREFIX = "file:"  # Before the id of a subtitle that is in the catalog.

PLAYABLE = (Medium.VIDEO, Medium.AUDIO, Medium.IMAGE)
_OTHER_SCHEME = re.compile(r"(?!file:)[a-z][a-z0-9+.-]++://", re.IGNORECASE)
_ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]*+:[/\\]|data:|file:", re.IGNORECASE)
_PLAYER_OPTIONS = re.compile(r"\|(?=(?:user-agent|referr?er|origin|cookie)=)", re.IGNORECASE)


class Row(NamedTuple):
    """The columns of a Line."""

    target: str
    position: int
    title: str
    sort_name: str
    file_id: int | None
    duration_ms: int | None
    subtitle: str | None
    public_only: bool
    medium: str
    mime_type: str
    is_hls: bool

    def as_stream(self, loaded: Loaded) -> "Row":
        """Return the line for an entry that is named like a playlist but is a single stream."""
        if loaded.playlist.is_hls:
            return self
        medium = loaded.stream_type.partition("/")[0]
        return self._replace(medium=medium, mime_type=loaded.stream_type, is_hls=False)


class Nested(NamedTuple):
    address: Address
    row: Row  # Its line, should it be HLS.
    is_titled: bool


@dataclass(slots=True)
class Sorted:
    rows: dict[str, Row] = field(default_factory=dict)  # by target: a repeat is listed once
    nested: dict[str, Nested] = field(default_factory=dict)
    not_found: dict[str, Row] = field(default_factory=dict)
    skipped: list[tuple[str, str]] = field(default_factory=list)  # what, and why
    lacks_subtitle: bool = False


def why_not_found(path: str, files: LocalFiles) -> str:
    if files.covers(path):
        return "no scan has found that file; correct the entry, or put the file back"
    return "it is in no library folder that this playlist may use; add or share its folder"


def sort_entries(loaded: Loaded, files: LocalFiles, unknown: Format = BARE_STREAM) -> Sorted:
    result = Sorted()
    for position, entry in enumerate(loaded.playlist.entries):
        if len(entry.target) > MAX_TARGET_LENGTH:
            result.skipped.append((f"entry {position + 1}", "its address is too long"))
        elif url := url_named(loaded.base, entry.target):
            _add_remote(result, url, position, entry, loaded, files, unknown)
        elif urls.is_remote(loaded.base) or _OTHER_SCHEME.match(entry.target):
            reason = "it is not an http, https, ftp or ftps URL"
            result.skipped.append((urls.redact(entry.target), reason))
        else:
            _add_local(result, position, entry, loaded, files)
    return result


def url_named(base: str, written: str) -> str | None:
    """Return the URL that an entry of the playlist at `base` means, if we could fetch it."""
    if "|" in written:
        written = _PLAYER_OPTIONS.split(written, 1)[0]
    if urls.is_remote(written):
        return written
    if not urls.is_remote(base) or _ELSEWHERE.match(written):
        return None
    if urls.split(written).scheme:  # Only a name with a colon, such as "Intro: Dawn.mp3".
        written = f"./{written}"
    if urls.split(base).scheme.lower() in urls.FTP_SCHEMES:  # These lists hold plain file names.
        return urls.resolve(base, quote(unquote_to_bytes(written.replace("\\", "/"))))
    path, mark, query = written.partition("?")
    return urls.resolve(base, path.replace("\\", "/") + mark + query)


def stream_row(address: Address, name: str, file_id: int | None) -> Row:
    """Return the line of a source that is itself one stream."""
    stream = Format(Medium.PLAYLIST, hls.MIME_TYPE)
    return _row(
        address.target, 0, PlaylistEntry(""), name, stream, file_id, None, address.public_only
    )


def _add_remote(
    result: Sorted,
    url: str,
    position: int,
    entry: PlaylistEntry,
    loaded: Loaded,
    files: LocalFiles,
    unknown: Format,
) -> None:
    name = urls.name_of(url)
    kind = format_of(name)
    if kind.medium not in (*PLAYABLE, Medium.PLAYLIST):  # "stream.php" may send anything.
        kind, name = unknown, name or urls.split(url).host or ""
    subtitle = _subtitle(result, entry, loaded, files) if entry.subtitle else None
    row = _row(url, position, entry, name, kind, None, subtitle, loaded.public)
    if kind.medium is Medium.PLAYLIST:
        result.nested.setdefault(url, Nested(Address(url, loaded.public), row, bool(entry.title)))
    else:
        result.rows.setdefault(url, row)


def _add_local(
    result: Sorted, position: int, entry: PlaylistEntry, loaded: Loaded, files: LocalFiles
) -> None:
    paths = spellings(loaded.base, entry.target)
    file = files.find(paths)
    name = legible((file.path if file else paths[0]).rpartition("/")[2])
    kind = format_of(name)
    subtitle = _subtitle(result, entry, loaded, files) if entry.subtitle else None
    file_id = file.id if file else None
    row = _row(paths[0], position, entry, name, kind, file_id, subtitle, loaded.public)
    if kind.medium not in (*PLAYABLE, Medium.PLAYLIST):
        result.skipped.append((entry.target, "its extension is not that of a media file"))
    elif file is None or file.state == FileState.MISSING:
        result.not_found.setdefault(row.target, row)
    elif kind.medium is Medium.PLAYLIST and file.cause == HIDDEN_CAUSE:
        result.skipped.append((entry.target, "an ignore file hides it"))
    elif kind.medium is Medium.PLAYLIST:
        source = files.source_of(file.directory_id, file.path, file.size)
        address = Address(files.path_of(file), loaded.public, source)
        row = row._replace(target=address.target)
        result.nested.setdefault(row.target, Nested(address, row, bool(entry.title)))
    else:
        result.rows.setdefault(row.target, row)


def _subtitle(
    result: Sorted, entry: PlaylistEntry, loaded: Loaded, files: LocalFiles
) -> str | None:
    if url := url_named(loaded.base, entry.subtitle):
        return url
    if urls.is_remote(loaded.base):
        return None
    file = files.find(spellings(loaded.base, entry.subtitle))
    result.lacks_subtitle |= file is None
    return f"{FILE_PREFIX}{file.id}" if file else None


def _row(
    target: str,
    position: int,
    entry: PlaylistEntry,
    name: str,
    kind: Format,
    file_id: int | None,
    subtitle: str | None,
    public_only: bool,
) -> Row:
    is_hls = kind.medium is Medium.PLAYLIST
    title = clean_text(entry.title[:MAX_TITLE_LENGTH])
    if title is None:
        stem, dot, extension = name.rpartition(".")
        # A visible extension helps TVs that guess the type from the title.
        name = stem if is_hls and stem else f"{stem}.{extension.lower()}" if dot else name
        title = clean_text(name[:MAX_TITLE_LENGTH]) or "Stream"
    medium, mime_type = (Medium.VIDEO, hls.MIME_TYPE) if is_hls else (kind.medium, kind.mime_type)
    columns = (file_id, entry.duration_ms, subtitle, public_only, medium.value, mime_type, is_hls)
    return Row(target, position, title, sort_key(title), *columns)
