"""Sends the open files of a session, several at a time."""

import os
import zlib
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import zip_longest
from pathlib import Path

from ister.errors import IsterError
from ister.storage.base import describe
from upload.client.server import RefusalError, Server
from upload.client.source import SourceFile
from upload.messages import MAX_BATCH_FILES, OPEN, Ack, SessionFile, SessionReport

# How often the server may send a file back to an earlier offset.
MAX_SETBACKS = 5
SMALL_FILE_BYTES, BATCH_BYTES = 2**20, 4 * 2**20  # No server's chunks are smaller than a batch.
_NOT_AS_A_BATCH = (404, 409, 413)  # A server without batches, a conflict, or a proxy's limit.


class FileError(IsterError):
    """This file cannot be sent; the others can."""


def send_files(
    server: Server,
    session: SessionReport,
    sources: Mapping[str, SourceFile],
    parallel: int,
    advance: Callable[[int], None],
) -> dict[str, str]:
    """Return why files could not be sent, by their relative path."""
    problems = {}
    server.stopping.clear()
    waiting = iter(_batches([file for file in session.files if file.status in OPEN]))

    def send_alone(file: SessionFile) -> None:
        try:
            _send(server, session, file, sources[file.relative_path], advance)
        except (FileError, RefusalError) as error:
            if isinstance(error, RefusalError) and error.status != 409:
                raise
            problems[file.relative_path] = str(error)

    def work() -> None:
        for batch in waiting:
            done = _send_batch(server, session, batch, sources) if len(batch) > 1 else set()
            for file in batch:
                if server.stopping.is_set():
                    return
                if file.file_id in done:
                    advance(file.size)
                else:
                    send_alone(file)

    with ThreadPoolExecutor(parallel, "upload") as threads:
        try:
            for worker in as_completed([threads.submit(work) for _ in range(parallel)]):
                worker.result()
        except BaseException:
            server.stopping.set()
            raise
    return problems


def holds_stored_bytes(file: SessionFile, source: SourceFile) -> bool:
    """Say whether what the server has of a file is provably this source's."""
    for stored in file.stored:
        crc32, end = 0, stored.offset + stored.length
        for offset in range(stored.offset, end, file.chunk_size):
            crc32 = zlib.crc32(_read(source, offset, min(file.chunk_size, end - offset)), crc32)
        if crc32 != stored.crc32:
            return False
    return True


def _batches(files: list[SessionFile]) -> list[list[SessionFile]]:
    """Group the small files. On S3, a file's own requests take most of the time anyway."""
    batches: list[list[SessionFile]] = []
    batch: list[SessionFile] = []
    for file in files:
        if file.size > SMALL_FILE_BYTES or file.received_bytes or file.completed_parts is not None:
            batches.append([file])
            continue
        size = file.size + sum(each.size for each in batch)
        if not batch or len(batch) == MAX_BATCH_FILES or size > BATCH_BYTES:
            batches.append(batch := [])
        batch.append(file)
    return batches


def _send_batch(
    server: Server,
    session: SessionReport,
    files: list[SessionFile],
    sources: Mapping[str, SourceFile],
) -> set[str]:
    """Return the ids of the files that are settled. Each other one says why when it goes alone."""
    ids = ",".join(file.file_id for file in files)
    route = f"sessions/{session.session_id}/batch?turn={session.turn}&files={ids}"
    try:
        body = b"".join(_read(sources[file.relative_path], 0, file.size) for file in files)
        acks = server.insist(route, list[Ack], body)
    except (FileError, RefusalError) as error:
        if isinstance(error, RefusalError) and error.status not in _NOT_AS_A_BATCH:
            raise
        return set()
    return {ack.file_id for ack in acks if ack.status not in OPEN}


def _send(
    server: Server,
    session: SessionReport,
    file: SessionFile,
    source: SourceFile,
    advance: Callable[[int], None],
) -> None:
    route = f"sessions/{session.session_id}/files/{file.file_id}"
    counted = file.received_bytes
    stored = set(file.completed_parts or ())
    # With parts, the count of stored bytes is no offset.
    start = file.received_bytes if file.completed_parts is None else 0
    for _ in range(MAX_SETBACKS):
        offsets = range(start, file.size, file.chunk_size)
        missing = [offset for offset in offsets if offset // file.chunk_size + 1 not in stored]
        for offset, chunk in _chunks(source, missing, file.chunk_size):
            if server.stopping.is_set():
                return
            ack = server.insist(f"{route}/chunk?turn={session.turn}&offset={offset}", Ack, chunk)
            advance(ack.received_bytes - counted)
            counted = ack.received_bytes
            if counted < offset + len(chunk):
                break
        ack = server.insist(f"{route}/complete?turn={session.turn}", Ack, b"")
        if ack.status not in OPEN:
            return
        start, stored = ack.received_bytes, set()
    raise FileError("The server keeps losing its bytes.")


def _chunks(source: SourceFile, offsets: list[int], chunk_size: int) -> Iterator[tuple[int, bytes]]:
    """Yield the chunks, reading the next while the caller sends this one."""
    with ThreadPoolExecutor(1, "read") as reader:
        ahead = None
        for offset, following in zip_longest(offsets, offsets[1:]):
            chunk = ahead.result() if ahead else _read(source, offset, chunk_size)
            ahead = reader.submit(_read, source, following, chunk_size) if following else None
            yield offset, chunk


def _read(source: SourceFile, offset: int, chunk_size: int) -> bytes:
    length = min(chunk_size, source.size - offset)
    try:
        with Path(source.path).open("rb") as stream:
            stream.seek(offset)
            chunk = stream.read(length)
            status = os.fstat(stream.fileno())
    except OSError as error:
        raise FileError(f"It cannot be read: {describe(error)}.") from error
    if (status.st_size, status.st_mtime_ns, len(chunk)) != (source.size, source.mtime_ns, length):
        raise FileError("It changed while it was sent.")
    return chunk
