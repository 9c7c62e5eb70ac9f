"""Starting, showing and aborting an upload."""

from collections import defaultdict
from contextlib import suppress
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet, Sum
from django.utils import timezone

from ister.catalog.models import Directory, Node
from ister.catalog.nodes import reachable_directories, this_node
from ister.db import bulk
from ister.errors import IsterError, NotFoundError
from ister.jobs import todo
from ister.storage.base import StorageKind
from upload import destinations, finish
from upload.errors import BusyError, ConflictError
from upload.messages import (
    OPEN,
    FileStatus,
    PreviewEntry,
    SessionFile,
    SessionReport,
    SessionStatus,
    UploadPlan,
)
from upload.models import UploadFile, UploadPart, UploadSession
from upload.preview import assess
from upload.staging import staging_of
from upload.staging.base import Staging

MAX_CHUNKS_PER_FILE = 9000  # S3 takes 10,000 parts.
# A busy upload renews its session this many times within the idle limit.
_RENEWALS = 1000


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
    others = [str(pk) for pk in _sessions_here().values_list("pk", flat=True)]
    if len(others) >= destinations.limits().upload_max_sessions:
        raise BusyError(f"Too many uploads are active. Wait, or abort one: {', '.join(others)}.")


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
    parts: dict[int, list[int]] = defaultdict(list)
    if has_parts:
        stored = UploadPart.objects.filter(file__session=session).order_by("number")
        for file_id, number in stored.values_list("file_id", "number"):
            parts[file_id].append(number)
    columns = ("pk", "relative_path", "path", "size", "chunk_size", "received_bytes", "status")
    rows = session.files.order_by("pk").values_list(*columns)
    files = [
        SessionFile(
            str(pk),
            relative_path,
            f"{root}/{path}",
            size,
            chunk_size,
            received_bytes,
            FileStatus(status),
            parts[pk] if has_parts else None,
        )
        for pk, relative_path, path, size, chunk_size, received_bytes, status in rows
    ]
    state, directory_id = SessionStatus(session.status), str(session.directory_id)
    return SessionReport(str(session.pk), state, directory_id, session.overwrite, files, skipped)
