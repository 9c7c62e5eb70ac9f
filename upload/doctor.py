"""Checks what would keep an upload from starting."""

from collections.abc import Iterator
from datetime import timedelta

from django.utils import timezone

from ister.checks import Finding, Level
from upload import destinations, sessions

STALLED_AFTER = timedelta(minutes=10)


def check_uploads() -> Iterator[Finding]:
    limits = destinations.limits()
    if not limits.upload_enabled:
        yield Finding(Level.OK, "uploads", "Switched off")
        return
    writable = [place for place in destinations.list_destinations("") if place.writable]
    yield Finding(Level.OK, "uploads", f"Directories that take them: {len(writable)}")
    for place in writable:
        if place.free_bytes is not None and place.free_bytes <= limits.keep_free_bytes:
            message = (
                f"{place.path} has under {limits.upload_keep_free_mib:,} MiB free, and takes none. "
                "Make room, or keep less free in the settings."
            )
            yield Finding(Level.WARNING, "uploads", message)
    for session in sessions.active_sessions():
        message = f"Into {session.directory}, last active {session.active_at:%Y-%m-%d %H:%M} UTC"
        if timezone.now() - session.active_at < STALLED_AFTER:
            yield Finding(Level.OK, f"upload {session.pk}", message)
        else:
            remedy = "Resume it, or give it up, on the Upload page"
            yield Finding(Level.WARNING, f"upload {session.pk}", f"{message}. {remedy}.")


CHECKS = [check_uploads]
