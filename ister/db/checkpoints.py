"""Moves SQLite's log into its database file while the caller goes on."""

import threading
from contextlib import suppress

from django.db import Error, connection


def start_checkpoint() -> None:
    """Call it after much was written. Else a later commit, or closing, waits for the disk."""
    if connection.vendor == "sqlite":
        threading.Thread(target=_checkpoint, name="checkpoint").start()


def _checkpoint() -> None:
    try:
        with suppress(Error), connection.cursor() as cursor:  # SQLite makes up for a failed one.
            cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")
    finally:
        connection.close()
