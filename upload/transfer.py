"""Receiving a file's chunks, and completing it. No transaction is open while bytes move."""

import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from math import inf

from django.db import transaction
from django.db.models import F

from ister.catalog.queries.items import parse_id
from ister.errors import BusyError, IsterError, NotFoundError
from scanning.scans import request_scan
from upload import destinations, finish, sessions
from upload.errors import ConflictError, OutOfStepError
from upload.messages import (
    MAX_BATCH_FILES,
    OPEN,
    Ack,
    FileStatus,
    Kind,
    SessionReport,
    SessionStatus,
)
from upload.models import UploadFile, UploadPart, UploadSession
from upload.staging.base import BlockedError, BytesLostError, Staging

BLOCK_BYTES = 1024 * 1024
Reader = Callable[[int], bytes]

# The files being written now. Kept in memory, so a killed server leaves none locked.
_writers: set[int] = set()
_chunks: set[int] = set()
_taking = threading.Lock()


@contextmanager
def _reserving(taken: set[int], ids: set[int], refusal: str, most: float = inf) -> Iterator[None]:
    """Keep `ids` in `taken` for the block. Refuse if one is there already, or `most` are."""
    with _taking:
        if taken & ids or len(taken) >= most:
            raise BusyError(refusal)
        taken |= ids
    try:
        yield
    finally:
        with _taking:
            taken -= ids


@destinations.storage_errors()
def receive_chunk(
    session_id: str, file_id: str, offset: int, length: int, read: Reader, turn: int | None = None
) -> Ack:
    with _writing_one(session_id, file_id, turn) as (session, staging, file):
        _require_open(file)
        is_stored = _check_chunk(file, staging, offset, length)
        with _receiving(session, staging, file, 0 if is_stored else length):
            if is_stored:
                _skip(read, length)
            else:
                written = _write(staging, file, offset, length, read)
                _record_chunk(file, staging, offset, length, *written)
        return _ack(file)


@destinations.storage_errors()
def complete(session_id: str, file_id: str, turn: int | None = None) -> Ack:
    with _writing_one(session_id, file_id, turn) as (session, staging, file):
        if file.status not in (FileStatus.COMPLETED, FileStatus.SKIPPED):
            _require_open(file)
            if file.received_bytes < file.size:
                if staging.has_parts:  # The client goes on at the first that is missing.
                    stored = set(file.parts.values_list("number", flat=True))
                    gap = next(index for index in count() if index + 1 not in stored)
                    file.received_bytes = gap * file.chunk_size
                raise OutOfStepError(_ack(file))
            sessions.keep_alive(session)
            _record_placed(session, {file: _place(session, staging, file)})
        if _end_if_done(session, staging):
            file.refresh_from_db()
        return _ack(file)


@destinations.storage_errors()
def receive_batch(
    session_id: str, file_ids: list[str], length: int, read: Reader, turn: int | None = None
) -> list[Ack]:
    """Store and complete small files, whose bytes follow each other in one body.

    A file that does not simply succeed stays open. Sent alone, it then gets its own refusal.
    """
    if not 1 <= len(set(map(parse_id, file_ids))) == len(file_ids) <= MAX_BATCH_FILES:
        raise IsterError(f"A batch has 1 to {MAX_BATCH_FILES} different files.")
    with _writing(session_id, file_ids, turn) as (session, staging, files):
        if not sum(file.size for file in files) == length <= min(f.chunk_size for f in files):
            raise IsterError("A batch holds its files whole, and is no larger than a chunk.")
        with _receiving(session, staging, files[0], length):
            _store_whole(staging, files, read)
        arrived = [f for f in files if f.status in OPEN and f.received_bytes == f.size]
        placed = {}
        with staging.syncing_once():
            for file in arrived:
                with suppress(OSError, BlockedError, BytesLostError):
                    placed[file] = _place(session, staging, file)
        _record_placed(session, placed)
        if _end_if_done(session, staging):
            files = _files_with(session, file_ids)
        return list(map(_ack, files))


@destinations.storage_errors()
def resume(session_id: str, restart_file_ids: list[str]) -> SessionReport:
    """Take a session over from whoever was sending it, and let some of its files start over."""
    session = sessions.session_with(session_id)
    destinations.staging_here(session.directory)
    restarted = session.files.filter(
        pk__among=list(map(parse_id, restart_file_ids)), status__in=OPEN
    )
    with _taking, transaction.atomic():
        if session.files.filter(pk__among=list(_writers)).exists():
            raise BusyError("Another window is sending this upload now. Pause it there.")
        UploadPart.objects.filter(file__in=restarted).delete()
        restarted.update(received_bytes=0, crc32=None)
        UploadSession.objects.filter(pk=session.pk).update(turn=F("turn") + 1)
    return sessions.show(session_id)


@dataclass(slots=True)
class _Summed:
    crc32: int | None

    def add(self, block: bytes) -> bytes:
        if self.crc32 is not None:
            self.crc32 = zlib.crc32(block, self.crc32)
        return block


@contextmanager
def _writing(
    session_id: str, file_ids: list[str], turn: int | None
) -> Iterator[tuple[UploadSession, Staging, list[UploadFile]]]:
    """Be the files' one writer."""
    with _reserving(
        _writers, set(map(parse_id, file_ids)), "The file is being written. Try again."
    ):
        session = sessions.session_with(session_id)
        staging = destinations.staging_here(session.directory)
        if turn not in (None, session.turn):
            raise ConflictError("This upload was resumed elsewhere, and goes on there.")
        yield session, staging, _files_with(session, file_ids)


def _files_with(session: UploadSession, file_ids: list[str]) -> list[UploadFile]:
    ids = list(map(parse_id, file_ids))
    # Not `session.files`, for which SQLite would read all the session's rows.
    rows = UploadFile.objects.filter(pk__among=ids)
    found = {file.pk: file for file in rows if file.session_id == session.pk}
    if len(found) < len(ids):
        raise NotFoundError("No such file in this upload session.")
    return [found[pk] for pk in ids]


@contextmanager
def _writing_one(
    session_id: str, file_id: str, turn: int | None
) -> Iterator[tuple[UploadSession, Staging, UploadFile]]:
    """Be the file's one writer, and follow what the staging finds out about it."""
    with _writing(session_id, [file_id], turn) as (session, staging, (file,)):
        try:
            yield session, staging, file
        except BytesLostError as lost:
            with transaction.atomic():
                _update_if_open(file, received_bytes=lost.kept_bytes, crc32=None)
                file.parts.all().delete()
            raise OutOfStepError(_ack(file)) from None
        except BlockedError as blocked:
            _close([file], FileStatus.FAILED)
            _end_if_done(session, staging)
            raise ConflictError(f'"{file.path}" cannot be stored: {blocked}.') from None


@contextmanager
def _receiving(
    session: UploadSession, staging: Staging, file: UploadFile, new_bytes: int
) -> Iterator[None]:
    """Take one of the places for arriving bytes, and clean up if the session ends meanwhile."""
    most = destinations.limits().upload_max_chunks
    with _reserving(_chunks, {file.pk}, "Too many chunks are arriving at once. Try again.", most):
        sessions.keep_alive(session)
        destinations.require_room(staging, new_bytes)
        try:
            yield
        except (OSError, IsterError, BytesLostError):
            if sessions.active_sessions().filter(pk=session.pk).exists():
                raise
            finish.sweep(session, staging)
            raise ConflictError("The upload session ended while the chunk arrived.") from None


def _require_open(file: UploadFile) -> None:
    """Refuse a file that is closed, as all are once their session has ended."""
    if file.status not in OPEN:
        raise ConflictError(f"The file is closed: it is {file.status.lower()}.")


def _check_chunk(file: UploadFile, staging: Staging, offset: int, length: int) -> bool:
    """Refuse a chunk that does not fit, and say whether its bytes are already there."""
    if not (offset >= 0 and 1 <= length <= file.chunk_size and offset + length <= file.size):
        raise IsterError(
            f"A chunk has 1 to {file.chunk_size} bytes, and lies within the file's {file.size}."
        )
    if staging.has_parts:
        if offset % file.chunk_size or length != min(file.chunk_size, file.size - offset):
            raise IsterError(f"A chunk starts at a multiple of {file.chunk_size}, and is full.")
        return file.parts.filter(number=offset // file.chunk_size + 1).exists()
    if offset != file.received_bytes and offset + length > file.received_bytes:
        raise OutOfStepError(_ack(file))
    return offset < file.received_bytes


def _blocks(read: Reader, length: int) -> Iterator[bytes]:
    while length:
        try:
            block = read(min(length, BLOCK_BYTES))
        except OSError:
            block = b""
        if not block:
            raise IsterError("The chunk broke off. Send it again.")
        length -= len(block)
        yield block


def _skip(read: Reader, length: int) -> None:
    """Many clients read no reply until they have sent the whole body."""
    for _ in _blocks(read, length):
        pass


def _write(
    staging: Staging, file: UploadFile, offset: int, length: int, read: Reader
) -> tuple[str, int | None]:
    """Return the staging's receipt for a chunk, and the checksum to keep."""
    summed = _Summed(0 if staging.has_parts or not offset else file.crc32)
    return staging.write(file, offset, map(summed.add, _blocks(read, length))), summed.crc32


def _store_whole(staging: Staging, files: list[UploadFile], read: Reader) -> None:
    """Store each file that has no bytes yet as one chunk."""
    written = {}
    with staging.syncing_once():
        for file in files:
            if file.status in OPEN and file.size and not file.received_bytes:
                written[file] = _write(staging, file, 0, file.size, read)
            else:
                _skip(read, file.size)
    with transaction.atomic():
        for file, (receipt, crc32) in written.items():
            _record_chunk(file, staging, 0, file.size, receipt, crc32)


@transaction.atomic(savepoint=False)
def _record_chunk(
    file: UploadFile, staging: Staging, offset: int, length: int, receipt: str, crc32: int | None
) -> None:
    if not staging.has_parts:
        arrived = {"received_bytes": offset + length, "handle": receipt, "crc32": crc32}
        _update_if_open(file, status=FileStatus.UPLOADING, **arrived)
        return
    _, is_new = UploadPart.objects.update_or_create(
        file=file, number=offset // file.chunk_size + 1, defaults={"etag": receipt, "crc32": crc32}
    )
    # Two nodes that reach the bucket may each be storing a part.
    received = F("received_bytes") + (length if is_new else 0)
    _update_if_open(file, status=FileStatus.UPLOADING, received_bytes=received)
    file.refresh_from_db()


def _update_if_open(file: UploadFile, **values: object) -> None:
    if not UploadFile.objects.filter(pk=file.pk, status__in=OPEN).update(**values):
        raise ConflictError("The upload session has ended.")
    for name, value in values.items():
        setattr(file, name, value)


def _place(session: UploadSession, staging: Staging, file: UploadFile) -> bool:
    """Return False if another file is at the target. A game's marker waits until the end."""
    return file.kind == Kind.GAME_MARKER or staging.place(file, session.overwrite)


@transaction.atomic
def _record_placed(session: UploadSession, placed: dict[UploadFile, bool]) -> None:
    """Give files their final status by what `_place` said, and have the new ones scanned."""
    moved = []
    for file in placed:
        if file.kind == Kind.GAME_MARKER:
            _update_if_open(file, status=FileStatus.COMPLETED)
        elif placed[file]:
            moved.append(file)
    _close(moved, FileStatus.COMPLETED)
    _close([file for file in placed if not placed[file]], FileStatus.SKIPPED)
    if paths := [file.path for file in moved if file.kind != Kind.GAME_TREE_FILE]:
        request_scan(session.directory, paths)


def _close(files: list[UploadFile], status: FileStatus) -> None:
    """Record a final status. A file that reached its place during an abort is complete."""
    UploadFile.objects.filter(pk__in=[f.pk for f in files]).update(status=status, claimed=False)
    for file in files:
        file.status, file.claimed = status, False


def _end_if_done(session: UploadSession, staging: Staging) -> bool:
    if is_done := not session.files.filter(status__in=OPEN).exists():
        finish.end(session, staging, SessionStatus.COMPLETED)
    return is_done


def _ack(file: UploadFile) -> Ack:
    return Ack(str(file.pk), file.received_bytes, FileStatus(file.status))
