"""Keeps ids from being used again after a migration.

SQLite alters a table by making it anew, and the new table counts on from its highest id.
"""

from django.db import connections, transaction

NOTES_TABLE = "upgrade_sequence"


def note_sequences(using: str) -> None:
    connection = connections[using]
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute(
                f"CREATE TABLE IF NOT EXISTS {NOTES_TABLE} AS SELECT name, seq FROM sqlite_sequence"
            )


def restore_sequences(using: str, **_: object) -> None:
    connection = connections[using]
    if NOTES_TABLE in connection.introspection.table_names():
        with transaction.atomic(using), connection.cursor() as cursor:
            cursor.execute(
                f"""UPDATE sqlite_sequence SET seq = noted.seq FROM {NOTES_TABLE} noted
                WHERE noted.name = sqlite_sequence.name AND noted.seq > sqlite_sequence.seq"""
            )
            cursor.execute(f"DROP TABLE {NOTES_TABLE}")
