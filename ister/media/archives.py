"""Zip, RAR and 7z archives, told apart by their content: list the entries, read one."""

import io
import posixpath
import struct
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, BinaryIO
from unicodedata import normalize

from ister.media import solid_rar
from ister.media.facts import MissingToolError, UnreadableError
from ister.media.streams import MIB, check_size, decoding

MAX_ENTRIES = 50_000
MAX_ENTRY_BYTES = 256 * MIB

DAMAGED = "The archive is damaged or incomplete. Copy it again, or replace it."
_ENCRYPTED = "The archive is encrypted. Pack it again without a password."
_KINDS = {b"PK": "zip", b"Rar!\x1a\x07\0": "rar", b"Rar!\x1a\x07\1": "rar5", b"7z\xbc\xaf": "7zip"}
_DEFLATE64 = 9
_BLOCK_BYTES = 16 * 1024


@dataclass(frozen=True, slots=True)
class ArchiveEntry:
    name: str  # With "/" as the separator.
    size: int
    position: int  # Among all that the archive lists, folders too.


class Archive:
    """An open archive, used inside `open_archive`. `kind` is zip, rar, rar5 or 7zip."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        stream.seek(0)
        magic = stream.read(solid_rar.HEAD_BYTES)
        # A zip is found from its end, and may have anything in front.
        self.kind = next((kind for key, kind in _KINDS.items() if magic.startswith(key)), "zip")
        self._zip = _open_zip(stream) if self.kind == "zip" else None
        is_solid = solid_rar.is_solid_rar(magic)
        self._rar = solid_rar.open_solid_rar(stream, _check_count) if is_solid else None
        self.entries = {entry.name: entry for entry in self._list()}

    def find(self, name: str) -> ArchiveEntry | None:
        """Return the named entry. Case and accents may differ, as in links made on Windows."""
        return self.entries.get(name) or self._by_folded_name.get(_folded(name))

    @cached_property
    def _by_folded_name(self) -> dict[str, ArchiveEntry]:
        return {_folded(name): entry for name, entry in self.entries.items()}

    def read(self, entry: ArchiveEntry, limit: int = MAX_ENTRY_BYTES) -> bytes:
        check_size(entry.size, limit, f"{entry.name} in the archive")
        data = bytearray()
        for block in self._blocks(entry):
            data += block
            if len(data) > entry.size:
                break
        if len(data) != entry.size:
            raise UnreadableError(DAMAGED)
        return bytes(data)

    def _list(self) -> Iterator[ArchiveEntry]:
        if self._zip:
            for position, info in enumerate(self._zip.filelist):
                if info.flag_bits & 1:
                    raise UnreadableError(_ENCRYPTED)
                if not info.is_dir():
                    yield ArchiveEntry(_entry_name(info.filename), info.file_size, position)
            return
        if self._rar:
            if self._rar.needs_password():
                raise UnreadableError(_ENCRYPTED)
            for position, info in enumerate(self._rar.infolist()):
                if not info.is_dir():
                    yield ArchiveEntry(_entry_name(info.filename), info.file_size, position)
            return
        with _libarchive_members(self._stream, self.kind) as members:
            for position, member in enumerate(members):
                _check_count(position + 1)
                if member.isreg:
                    yield ArchiveEntry(_entry_name(member.pathname), member.size or 0, position)

    def _blocks(self, entry: ArchiveEntry) -> Iterator[bytes]:
        if self._zip:
            info = self._zip.filelist[entry.position]
            if info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                with self._zip.open(info) as member:
                    yield from iter(lambda: member.read(MIB), b"")
                return
            if info.compress_type == _DEFLATE64:
                yield from _inflate64(self._stream, info)
                return
        if self._rar:
            checksum = self._rar.infolist()[entry.position].CRC
            yield from solid_rar.unpack(self._stream, entry.position, checksum)
            return
        # Also for a zip's rarer methods, which zipfile lacks or unpacks without a bound.
        with _libarchive_members(self._stream, self.kind) as members:
            for position, found in enumerate(members):
                if position == entry.position:
                    yield from found.get_blocks(_BLOCK_BYTES)
                    return


@contextmanager
def open_archive(stream: BinaryIO) -> Iterator[Archive]:
    """Open an archive. In the block, bad content raises UnreadableError, an outage OSError."""
    with decoding(stream, DAMAGED) as watched:
        yield Archive(watched)


def _check_count(count: int) -> None:
    if count > MAX_ENTRIES:
        raise UnreadableError(
            f"The archive has more entries than the limit of {MAX_ENTRIES:,}. Split it."
        )


def _folded(path: str) -> str:
    return normalize("NFC", posixpath.normpath(path)).lstrip("/").lower()


def _entry_name(name: str | bytes) -> str:
    text = name if isinstance(name, str) else name.decode("utf-8", "replace")
    return text.replace("\\", "/").removeprefix("./")


def _open_zip(stream: BinaryIO) -> zipfile.ZipFile:
    # The closing record has the count, so a refusal need not wait for the whole list.
    closing = zipfile._EndRecData(stream)  # type: ignore[attr-defined]
    if closing is None:
        raise UnreadableError(
            "The content is not a whole zip, RAR or 7z archive. Copy the file again, or replace it."
        )
    _check_count(closing[zipfile._ECD_ENTRIES_TOTAL])  # type: ignore[attr-defined]
    try:
        # Many packers write UTF-8 names without saying so.
        archive = zipfile.ZipFile(stream, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        archive = zipfile.ZipFile(stream)
    _check_count(len(archive.filelist))
    return archive


def _inflate64(stream: BinaryIO, info: zipfile.ZipInfo) -> Iterator[bytes]:
    """Unpack the method that Windows uses for large archives."""
    from inflate64 import Inflater

    stream.seek(info.header_offset)
    name_bytes, extra_bytes = struct.unpack("<26xHH", stream.read(30))
    stream.seek(name_bytes + extra_bytes, io.SEEK_CUR)
    inflater = Inflater()
    for left in range(info.compress_size, 0, -1024):  # Small steps bound what one can unpack to.
        yield inflater.inflate(stream.read(min(left, 1024)))


class _CallbackStream:
    """A stream for libarchive, whose callbacks cannot raise. `decoding` raises afterwards."""

    def __init__(self, stream: Any) -> None:
        self.seekable, self.tell = stream.seekable, stream.tell
        self.readinto, self.seek = partial(_tried, stream.readinto), partial(_tried, stream.seek)


def _tried(call: Callable[..., int], *arguments: Any) -> int:
    try:
        return call(*arguments)
    except OSError:
        return -1


@contextmanager
def _libarchive_members(stream: BinaryIO, kind: str) -> Iterator[Iterable[Any]]:
    try:
        import libarchive
    except (ImportError, OSError, AttributeError, TypeError) as error:
        raise MissingToolError(
            "Reading this archive needs libarchive. Install it (libarchive13 on Debian and "
            "Ubuntu, libarchive elsewhere) and scan again."
        ) from error
    is_encrypted = libarchive.ffi.ffi("entry_is_encrypted", [libarchive.ffi.c_archive_entry_p], int)

    def checked(member: Any) -> Any:
        if is_encrypted(member._entry_p):
            raise UnreadableError(_ENCRYPTED)
        return member

    stream.seek(0)
    try:
        # Some of libarchive's filters start outside programs.
        with libarchive.stream_reader(_CallbackStream(stream), kind, "none", _BLOCK_BYTES) as found:
            yield map(checked, found)
    except libarchive.ArchiveError as error:
        reason = str(error.msg).lower()
        if "encrypt" in reason:
            raise UnreadableError(_ENCRYPTED) from error
        if "solid" in reason or "unsupported" in reason:
            raise UnreadableError(
                f"The archive is packed in a way that libarchive cannot unpack ({error.msg}). "
                "Pack it again as a zip."
            ) from error
        raise
