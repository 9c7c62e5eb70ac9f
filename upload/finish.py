"""How a session ends, and the hourly clean-up.

A game's marker stays staged until then. So no scan, whoever starts it, finds half a game.
"""

import logging
import threading
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from ister.catalog.fields import paths_below
from ister.catalog.nodes import library_directories, reachable_directories
from ister.jobs import todo
from ister.storage.base import describe
from scanning.scans import request_scan
from upload import destinations
from upload.messages import FileStatus, Kind, SessionStatus
from upload.models import UploadFile, UploadSession
from upload.recognition import tree_of
from upload.staging import staging_of
from upload.staging.base import BlockedError, BytesLostError, Staging

logger = logging.getLogger(__name__)
KEEP_ENDED = timedelta(days=7)
_WHOLE = (FileStatus.COMPLETED, FileStatus.SKIPPED)
# The last two files of a session may complete at the same moment.
_ending = threading.Lock()


def end(session: UploadSession, staging: Staging, status: SessionStatus) -> None:
    """End the session if it is active. Only completing it can fail, and may then be repeated."""
    with _ending:
        active = UploadSession.objects.filter(pk=session.pk, status=SessionStatus.ACTIVE)
        if not active.exists():
            return
        markers = session.files.filter(kind=Kind.GAME_MARKER, status=FileStatus.COMPLETED)
        try:
            for marker in list(markers.filter(claimed=True)):
                _place_marker(session, staging, marker)
        except OSError:
            if status is SessionStatus.COMPLETED:
                raise
        with transaction.atomic():
            active.update(status=status, active_at=timezone.now())
            session.files.filter(claimed=True).update(status=FileStatus.FAILED, claimed=False)
            todo.release_hold(session.holder)
            if session.files.filter(kind__in=(Kind.GAME_MARKER, Kind.GAME_TREE_FILE)).exists():
                # Also without a new marker, since every scan sizes the trees.
                request_scan(session.directory, markers.values_list("path", flat=True))
    sweep(session, staging)


def sweep(session: UploadSession, staging: Staging) -> None:
    """Drop what an ended session has staged. After a failure, the clean-up tries again."""
    try:
        staging.discard(session.pk)
        swept = True
    except OSError as error:
        logger.warning("Cannot clean up the upload %s yet: %s", session.pk, describe(error))
        swept = False
    UploadSession.objects.filter(pk=session.pk).update(swept=swept)


@transaction.atomic
def renew(session: UploadSession) -> None:
    """Let an active session, and its hold on the directory, last for the idle limit from now."""
    active = UploadSession.objects.filter(pk=session.pk, status=SessionStatus.ACTIVE)
    if active.update(active_at=timezone.now()):
        todo.hold(session.directory_id, session.holder, destinations.limits().idle_limit)


def expire_idle() -> None:
    now, idle_limit = timezone.now(), destinations.limits().idle_limit
    active = UploadSession.objects.filter(
        directory__in=reachable_directories(), status=SessionStatus.ACTIVE
    )
    # The clock was set back since, which would prolong the session and its hold by as much.
    for session in list(active.filter(active_at__gt=now + todo.CLOCK_TOLERANCE)):
        renew(session)
    for session in list(active.filter(active_at__lt=now - idle_limit).select_related("directory")):
        end(session, staging_of(session.directory), SessionStatus.EXPIRED)


def clean_up() -> None:
    expire_idle()
    for directory in filter(destinations.can_hold_uploads, library_directories()):
        staging = staging_of(directory)
        ended = directory.uploads.exclude(status=SessionStatus.ACTIVE)
        for session in list(ended.filter(swept=False)):
            sweep(session, staging)
        ended.filter(swept=True, active_at__lt=timezone.now() - KEEP_ENDED).delete()
        try:
            # List folders before rows: a new session's row exists before its folder.
            staged = set(staging.staged_sessions())
            active = UploadSession.objects.filter(status=SessionStatus.ACTIVE)
            for session_id in staged.difference(active.values_list("pk", flat=True)):
                staging.discard(session_id)
        except OSError as error:
            logger.warning("Cannot clean up uploads in %s: %s", directory, describe(error))


def _place_marker(session: UploadSession, staging: Staging, marker: UploadFile) -> None:
    """Move a game's marker into place. One not moved fails with the session's open files."""
    game = session.files.filter(paths_below(tree_of(marker.path)), kind=Kind.GAME_TREE_FILE)
    if game.exclude(status__in=_WHOLE).exists():
        return
    try:
        placed = staging.place(marker, session.overwrite)
    except (BlockedError, BytesLostError):
        return
    marker.status = FileStatus.COMPLETED if placed else FileStatus.SKIPPED
    marker.claimed = False
    marker.save(update_fields=["status", "claimed"])
