"""Starting, showing and aborting an upload."""

import posixpath
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.utils import timezone

from ister.catalog.models import Directory, Folder, Node
from ister.catalog.nodes import reachable_directories, this_node
from ister.db import bulk
from ister.errors import BusyError, IsterError, NotFoundError
from ister.jobs import todo
from ister.storage.base import StorageKind
from ister.storage.names import ancestors, parent_of
from upload import destinations, finish
from upload.errors import ConflictError
from upload.messages import (
    OPEN,
    FileStatus,
    PreviewEntry,
    SessionFile,
    SessionReport,
    SessionStatus,
    StoredRange,
    UploadPlan,
)
from upload.models import UploadFile, UploadPart, UploadSession
from upload.preview import assess
from upload.staging import staging_of
from upload.staging.base import Staging

MAX_CHUNKS_PER_FILE = 9000  # S3 takes 10,000 parts.
# A busy upload renews its session this many times within the idle limit.
_RENEWALS = 1000


class Summary(NamedTuple):
    id: UUID
    directory_name: str
    active_at: datetime
    first_path: str | None
    files_left: int
    received_bytes: int
    size: int


@destinations.storage_errors()
def start(plan: UploadPlan) -> SessionReport:
    directory = destinations.directory_with(plan.directory_id)
    staging = destinations.staging_here(directory)
    finish.expire_idle()
    found = assess(directory, plan)
    if not staging.is_writable():
        raise ConflictError(f"{directory} is read-only. Let Ister write to it.")
    if not found.to_send:
        raise IsterError("There is nothing to send. The preview says why, for each file.")
    _require_free_place()
    destinations.require_room(staging, found.preview.upload_bytes + _promised_bytes(staging))
    session = _claim(directory, plan.overwrite, found.to_send)
    try:
        staging.prepare(session.pk)
    except OSError:
        todo.release_hold(session.holder)
        session.delete()
        raise
    return _describe(session, found.skipped)


def show(session_id: str) -> SessionReport:
    return _describe(session_with(session_id), [])


def abort(session_id: str) -> SessionReport:
    """Abort an active session. Files that are complete stay."""
    session = session_with(session_id)
    finish.end(session, destinations.staging_here(session.directory), SessionStatus.ABORTED)
    return show(session_id)


def summaries() -> list[Summary]:
    """Return the unfinished uploads that this node can go on with."""
    left = Count("files", filter=Q(files__status__in=OPEN))
    first = UploadFile.objects.filter(session=OuterRef("pk"), status__in=OPEN).order_by("pk")
    rows = _sessions_here().annotate(
        first_path=Subquery(first.values("path")[:1]),
        files_left=left,
        received_bytes=Sum("files__received_bytes"),
        size=Sum("files__size"),
    )
    columns = ("pk", "directory__name", "active_at", *Summary._fields[3:])
    return [Summary(*row) for row in rows.values_list(*columns)]


def folder_of_arrivals(session_id: str) -> Folder | None:
    """Return the deepest scanned folder that holds all that a session has brought."""
    session = session_with(session_id)
    paths = session.files.filter(status=FileStatus.COMPLETED).values_list("path", flat=True)
    common = posixpath.commonpath([parent_of(path) for path in paths] or [""])
    folders = session.directory.folders.filter(path__in=["", common, *ancestors(common)])
    return folders.filter(missing=False).order_by("-path").first()


def active_sessions() -> QuerySet[UploadSession]:
    return UploadSession.objects.filter(status=SessionStatus.ACTIVE).order_by("started_at")


def session_with(session_id: str) -> UploadSession:
    try:
        return UploadSession.objects.select_related("directory").get(pk=UUID(session_id))
    except (ValueError, UploadSession.DoesNotExist):
        raise NotFoundError("No such upload session.") from None


def keep_alive(session: UploadSession) -> None:
    now, idle_limit = timezone.now(), destinations.limits().idle_limit
    if abs(now - session.active_at) > idle_limit / _RENEWALS:
        finish.renew(session)


def _sessions_here() -> QuerySet[UploadSession]:
    return active_sessions().filter(directory__in=reachable_directories())


def _require_free_place() -> None:
    if _sessions_here().count() >= destinations.limits().upload_max_sessions:
        raise BusyError("Too many uploads are unfinished. Wait, or give one up on the Upload page.")


def _promised_bytes(staging: Staging) -> int:
    """Return what the active sessions have yet to write to the same disk."""
    own, promised = staging.space(), 0
    for session in _sessions_here().filter(directory__kind=StorageKind.LOCAL) if own else ():
        with suppress(OSError):
            space = staging_of(session.directory).space()
            if own and space and space.disk == own.disk:
                files = session.files.filter(status__in=OPEN)
                promised += files.aggregate(left=Sum(F("size") - F("received_bytes")))["left"] or 0
    return promised


def _claim(
    directory: Directory, overwrite: bool, entries: dict[str, PreviewEntry]
) -> UploadSession:
    limits = destinations.limits()
    least = limits.upload_chunk_mib * 2**20
    rows = [
        (path, e.relative_path, e.recognition.kind.value, e.size, chunk_size_for(e.size, least))
        for path, e in entries.items()
        if e.recognition
    ]
    try:
        with transaction.atomic():
            # Lock the node, or two sessions could both take the last free place.
            Node.objects.select_for_update(no_key=True).get(pk=this_node().pk)
            _require_free_place()
            session = UploadSession.objects.create(directory=directory, overwrite=overwrite)
            columns = ("path", "relative_path", "kind", "size", "chunk_size")
            bulk.insert(UploadFile, columns, rows, session_id=session.pk, directory_id=directory.pk)
            todo.hold(directory.pk, session.holder, limits.idle_limit)
    except IntegrityError as error:
        raise ConflictError("Another upload has just claimed a target. Preview again.") from error
    return session


def chunk_size_for(size: int, least_bytes: int) -> int:
    return max(least_bytes, -(-size // MAX_CHUNKS_PER_FILE))


def _describe(session: UploadSession, skipped: list[PreviewEntry]) -> SessionReport:
    root = destinations.shown_root(session.directory)
    has_parts = session.directory.kind == StorageKind.S3
    parts: dict[int, dict[int, int | None]] = defaultdict(dict)
    if has_parts:
        stored = UploadPart.objects.filter(file__session=session).order_by("number")
        for file_id, number, crc32 in stored.values_list("file_id", "number", "crc32"):
            parts[file_id][number] = crc32
    columns = ("pk", "relative_path", "path", "size", "chunk_size", "received_bytes", "status")
    files = [
        SessionFile(
            str(row.pk),
            row.relative_path,
            f"{root}/{row.path}",
            row.size,
            row.chunk_size,
            row.received_bytes,
            FileStatus(row.status),
            list(parts[row.pk]) if has_parts else None,
            _stored_ranges(row, parts[row.pk] if has_parts else None),
        )
        for row in session.files.order_by("pk").values_list(*columns, "crc32", named=True)
    ]
    state, directory_id = SessionStatus(session.status), str(session.directory_id)
    return SessionReport(
        str(session.pk), state, directory_id, session.overwrite, files, skipped, session.turn
    )


def _stored_ranges(file: Any, parts: dict[int, int | None] | None) -> list[StoredRange]:
    if file.status not in OPEN or not file.received_bytes:
        return []
    if parts is None:
        return [StoredRange(0, file.received_bytes, file.crc32)]
    offsets = {(number - 1) * file.chunk_size: crc32 for number, crc32 in parts.items()}
    return [StoredRange(at, min(file.chunk_size, file.size - at), c) for at, c in offsets.items()]
