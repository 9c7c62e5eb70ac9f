"""Receiving a file's chunks, and completing it. No transaction is open while bytes move."""

import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from math import inf

from django.db import transaction
from django.db.models import F

from ister.catalog.queries.items import parse_id
from ister.errors import IsterError, NotFoundError
from scanning.scans import request_scan
from upload import destinations, finish, sessions
from upload.errors import BusyError, ConflictError, OutOfStepError
from upload.messages import OPEN, Ack, FileStatus, Kind, SessionReport, SessionStatus
from upload.models import UploadFile, UploadPart, UploadSession
from upload.staging.base import BlockedError, BytesLostError, Staging

BLOCK_BYTES = 1024 * 1024
Reader = Callable[[int], bytes]

# The files being written now. Kept in memory, so a killed server leaves none locked.
_writers: set[int] = set()
_chunks: set[int] = set()
_taking = threading.Lock()


@contextmanager
def _place_in(taken: set[int], file_id: int, refusal: str, most: float = inf) -> Iterator[None]:
    with _taking:
        if file_id in taken or len(taken) >= most:
            raise BusyError(refusal)
        taken.add(file_id)
    try:
        yield
    finally:
        taken.remove(file_id)


@destinations.storage_errors()
def receive_chunk(
    session_id: str, file_id: str, offset: int, length: int, read: Reader, turn: int | None = None
) -> Ack:
    with _writing(session_id, file_id, turn) as (session, staging, file):
        _require_open(file)
        is_stored = _check_chunk(file, staging, offset, length)
        most = destinations.limits().upload_max_chunks
        with _place_in(_chunks, file.pk, "Too many chunks are arriving at once. Try again.", most):
            sessions.keep_alive(session)
            if is_stored:
                # Many clients read no reply until they have sent the whole body.
                for _ in _blocks(read, length):
                    pass
                return _ack(file)
            destinations.require_room(staging, length)
            try:
                summed = _Summed(0 if staging.has_parts or not offset else file.crc32)
                receipt = staging.write(file, offset, map(summed.add, _blocks(read, length)))
                _record_chunk(file, staging, offset, length, receipt, summed.crc32)
            except (OSError, IsterError, BytesLostError):
                if sessions.active_sessions().filter(pk=session.pk).exists():
                    raise
                finish.sweep(session, staging)
                raise ConflictError("The upload session ended while the chunk arrived.") from None
        return _ack(file)


@destinations.storage_errors()
def complete(session_id: str, file_id: str, turn: int | None = None) -> Ack:
    with _writing(session_id, file_id, turn) as (session, staging, file):
        if file.status not in (FileStatus.COMPLETED, FileStatus.SKIPPED):
            _require_open(file)
            if file.received_bytes < file.size:
                if staging.has_parts:  # The client goes on at the first that is missing.
                    stored = set(file.parts.values_list("number", flat=True))
                    gap = next(index for index in count() if index + 1 not in stored)
                    file.received_bytes = gap * file.chunk_size
                raise OutOfStepError(_ack(file))
            sessions.keep_alive(session)
            waits = file.kind == Kind.GAME_MARKER
            placed = waits or staging.place(file, session.overwrite)
            with transaction.atomic():
                _close(file, FileStatus.COMPLETED if placed else FileStatus.SKIPPED, waits)
                if placed and file.kind not in (Kind.GAME_MARKER, Kind.GAME_TREE_FILE):
                    request_scan(session.directory, [file.path])
        if _end_if_done(session, staging):
            file.refresh_from_db()
        return _ack(file)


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
    session_id: str, file_id: str, turn: int | None
) -> Iterator[tuple[UploadSession, Staging, UploadFile]]:
    """Be the file's one writer, and follow what the staging finds out about it."""
    with _place_in(_writers, parse_id(file_id), "The file is being written. Try again."):
        session = sessions.session_with(session_id)
        staging = destinations.staging_here(session.directory)
        if turn not in (None, session.turn):
            raise ConflictError("This upload was resumed elsewhere, and goes on there.")
        file = session.files.filter(pk=parse_id(file_id)).first()
        if file is None:
            raise NotFoundError("No such file in this upload session.")
        try:
            yield session, staging, file
        except BytesLostError as lost:
            with transaction.atomic():
                _update_if_open(file, received_bytes=lost.kept_bytes, crc32=None)
                file.parts.all().delete()
            raise OutOfStepError(_ack(file)) from None
        except BlockedError as blocked:
            _close(file, FileStatus.FAILED)
            _end_if_done(session, staging)
            raise ConflictError(f'"{file.path}" cannot be stored: {blocked}.') from None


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


@transaction.atomic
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


def _close(file: UploadFile, status: FileStatus, waits: bool = False) -> None:
    """Record a file's final status. One that reached its place during an abort is complete."""
    if waits:
        _update_if_open(file, status=status)
    else:
        file.status, file.claimed = status, False
        file.save(update_fields=["status", "claimed"])


def _end_if_done(session: UploadSession, staging: Staging) -> bool:
    if is_done := not session.files.filter(status__in=OPEN).exists():
        finish.end(session, staging, SessionStatus.COMPLETED)
    return is_done


def _ack(file: UploadFile) -> Ack:
    return Ack(str(file.pk), file.received_bytes, FileStatus(file.status))
