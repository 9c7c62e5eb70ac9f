"""The search's tables and triggers, and all of its SQL that differs between the databases.

Triggers note every changed item in `search_pending`, so no writer has to know about the search.
SQLite has one writer and ids that only grow, so there new rows are told by their ids, for free.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec
from django.db import DEFAULT_DB_ALIAS, connections, transaction

from ister.db.bulk import among

# An item matches if it has a token of each group. A token that ends with "*" is a prefix.
Groups = Sequence[Sequence[str]]
BRIEF_WAIT_MS = 1000
_ADVISORY_LOCK = 0x73656172
_MANY_DOCUMENTS = 100

_NOTE = "INSERT INTO search_pending (item_id)"
NOTE_EVERY_ITEM = f"{_NOTE} SELECT id FROM catalog_item ORDER BY id"
# Name, event, table, condition, statement.
_CHANGES = (
    ("item_gone", "DELETE", "catalog_item", "true", f"{_NOTE} VALUES (old.id)"),
    ("title_gone", "DELETE", "catalog_metadata", "true", f"{_NOTE} VALUES (old.item_id)"),
    (
        "item_changed",
        "UPDATE OF name, title, parent_id, person_id",
        "catalog_item",
        "old.name <> new.name OR old.title <> new.title"
        " OR coalesce(old.parent_id, 0) <> coalesce(new.parent_id, 0)"
        " OR coalesce(old.person_id, 0) <> coalesce(new.person_id, 0)",
        f"""{_NOTE} SELECT new.id
        UNION ALL SELECT id FROM catalog_item WHERE person_id = new.id
        UNION ALL SELECT id FROM catalog_item WHERE parent_id = new.id
        UNION ALL SELECT id FROM catalog_item
        WHERE parent_id IN (SELECT id FROM catalog_item WHERE parent_id = new.id)""",
    ),
    (
        "title_changed",
        "UPDATE OF title, item_id",
        "catalog_metadata",
        "true",
        f"{_NOTE} VALUES (old.item_id), (new.item_id)",
    ),
)
_LAST_ITEM = "(SELECT coalesce(max(id), 0) FROM catalog_item)"
_LAST_TITLE = "(SELECT coalesce(max(id), 0) FROM catalog_metadata)"
_ADDITIONS = (("item_new", "catalog_item", "id"), ("title_new", "catalog_metadata", "item_id"))


class Sqlite:
    has_pending = f"""SELECT EXISTS (SELECT 1 FROM search_pending)
        OR item < {_LAST_ITEM} OR title < {_LAST_TITLE} FROM search_seen"""
    # CROSS JOIN makes the index the outer loop, which stops at the LIMIT.
    matching = """SELECT i.id, i.kind, s.document, i.year FROM search_entry s
        CROSS JOIN catalog_item i ON i.id = s.rowid WHERE search_entry MATCH %s"""

    def ask(self, cursor: Any, statement: str, groups: Groups) -> list[tuple[Any, ...]]:
        return cursor.execute(statement, [self.expression(groups)]).fetchall()

    def definitions(self) -> Iterator[str]:
        yield """CREATE VIRTUAL TABLE IF NOT EXISTS search_entry USING fts5(
            document, detail=none, columnsize=0, tokenize="ascii tokenchars '_#'")"""
        yield "CREATE TABLE IF NOT EXISTS search_word (key TEXT PRIMARY KEY) WITHOUT ROWID"
        yield "CREATE TABLE IF NOT EXISTS search_pending (id INTEGER PRIMARY KEY, item_id INTEGER)"
        yield "CREATE TABLE IF NOT EXISTS search_seen (id INTEGER PRIMARY KEY, item, title)"
        yield "INSERT OR IGNORE INTO search_seen VALUES (1, 0, 0)"
        # A table that was made anew counts on from its highest id.
        yield f"""UPDATE search_seen
            SET item = min(item, {_LAST_ITEM}), title = min(title, {_LAST_TITLE})"""
        for name, event, table, condition, statement in _CHANGES:
            yield f"DROP TRIGGER IF EXISTS search_{name}"
            yield f"""CREATE TRIGGER search_{name} AFTER {event} ON {table}
                WHEN {condition} BEGIN {statement}; END"""

    def expression(self, groups: Groups) -> str:
        def quoted(token: str) -> str:
            return f'"{token[:-1]}"*' if token[-1] == "*" else f'"{token}"'

        return " AND ".join(f"({' OR '.join(map(quoted, group))})" for group in groups)

    @contextmanager
    def writing(self, cursor: Any, *, wait: bool) -> Iterator[None]:
        """Be the index's one writer. Without `wait`, a long wait is an OperationalError."""
        [patience_ms] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {patience_ms if wait else BRIEF_WAIT_MS}")
        try:
            with transaction.atomic():
                yield
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {patience_ms}")

    def take_pending(self, cursor: Any, limit: int) -> list[int]:
        seen = "(SELECT {} FROM search_seen)".format
        cursor.execute(f"{_NOTE} SELECT id FROM catalog_item WHERE id > {seen('item')}")
        cursor.execute(
            f"""{_NOTE} SELECT item_id FROM catalog_metadata
            WHERE id > {seen("title")} AND +item_id <= {seen("item")}"""
        )
        cursor.execute(
            f"""UPDATE search_seen
            SET item = max(item, {_LAST_ITEM}), title = max(title, {_LAST_TITLE})"""
        )
        oldest = "SELECT id, item_id FROM search_pending ORDER BY id LIMIT %s"
        cursor.execute(
            f"SELECT max(id), json_group_array(item_id) FROM ({oldest})",
            [limit],
        )
        last, item_ids = cursor.fetchone()
        cursor.execute("DELETE FROM search_pending WHERE id <= %s", [last])
        return msgspec.json.decode(item_ids)

    def replace(
        self, cursor: Any, ids: list[int], documents: list[tuple[int, str]], keys: list[str]
    ) -> None:
        cursor.execute("SELECT rowid FROM search_entry ORDER BY rowid DESC LIMIT 1")
        [newest] = cursor.fetchone() or [0]
        is_among, indexed = among(pk for pk in ids if pk <= newest)
        cursor.execute(f"DELETE FROM search_entry WHERE rowid {is_among}", [indexed])
        cursor.executemany("INSERT INTO search_entry (rowid, document) VALUES (%s, %s)", documents)
        words = msgspec.json.encode(keys).decode()
        cursor.execute("INSERT OR IGNORE INTO search_word SELECT value FROM json_each(%s)", [words])


class Postgres:
    has_pending = "SELECT min(id) IS NOT NULL FROM search_pending"
    # The LIMIT, or a prefix among the tokens, would tempt the planner to read the whole table.
    matching = """WITH s AS MATERIALIZED (
            SELECT id, document FROM search_entry WHERE tokens @@ (SELECT %s::tsquery))
        SELECT i.id, i.kind, s.document, i.year FROM s,
        LATERAL (SELECT * FROM catalog_item WHERE id = s.id OFFSET 0) i WHERE true"""

    def ask(self, cursor: Any, statement: str, groups: Groups) -> list[tuple[Any, ...]]:
        """Run it prepared, which Django's cursors never do: planning costs more than running."""
        from psycopg import Cursor

        with cursor.db.wrap_database_errors, Cursor(cursor.connection) as preparing:
            return preparing.execute(statement, [self.expression(groups)], prepare=True).fetchall()

    def definitions(self) -> Iterator[str]:
        yield """CREATE TABLE IF NOT EXISTS search_entry (id bigint PRIMARY KEY, document text,
            tokens tsvector GENERATED ALWAYS AS (array_to_tsvector(
                array_remove(array_remove(string_to_array(document, ' '), ''), '|'))) STORED)"""
        yield """CREATE INDEX IF NOT EXISTS search_tokens ON search_entry USING gin (tokens)
            WITH (gin_pending_list_limit = 1024)"""
        yield 'CREATE TABLE IF NOT EXISTS search_word (key text COLLATE "C" PRIMARY KEY)'
        yield "CREATE TABLE IF NOT EXISTS search_pending (id bigserial PRIMARY KEY, item_id bigint)"
        triggers = [
            (name, event, table, f"FOR EACH ROW WHEN ({condition})", statement)
            for name, event, table, condition, statement in _CHANGES
        ] + [
            (name, "INSERT", table, "REFERENCING NEW TABLE added", f"{_NOTE} SELECT {c} FROM added")
            for name, table, c in _ADDITIONS
        ]
        for name, event, table, manner, statement in triggers:
            yield f"""CREATE OR REPLACE FUNCTION search_{name}() RETURNS trigger
                LANGUAGE plpgsql AS $$ BEGIN {statement}; RETURN NULL; END $$"""
            yield f"""CREATE OR REPLACE TRIGGER search_{name} AFTER {event} ON {table}
                {manner} EXECUTE FUNCTION search_{name}()"""

    def expression(self, groups: Groups) -> str:
        def quoted(token: str) -> str:
            return f"'{token[:-1]}':*" if token[-1] == "*" else f"'{token}'"

        return " & ".join(f"({' | '.join(map(quoted, group))})" for group in groups)

    @contextmanager
    def writing(self, cursor: Any, *, wait: bool) -> Iterator[None]:
        with transaction.atomic():
            # Only another indexer can hold it, and its work is what the caller is waiting for.
            cursor.execute(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")
            yield

    def take_pending(self, cursor: Any, limit: int) -> list[int]:
        oldest = "SELECT id FROM search_pending ORDER BY id LIMIT %s"
        cursor.execute(
            f"DELETE FROM search_pending WHERE id = ANY(ARRAY({oldest})) RETURNING item_id", [limit]
        )
        return [item_id for (item_id,) in cursor.fetchall()]

    def replace(
        self, cursor: Any, ids: list[int], documents: list[tuple[int, str]], keys: list[str]
    ) -> None:
        is_among, listed = among(ids)
        cursor.execute(f"DELETE FROM search_entry WHERE id {is_among}", [listed])
        with cursor.copy("COPY search_entry (id, document) FROM STDIN") as copy:
            for row in documents:
                copy.write_row(row)
        cursor.execute(
            "INSERT INTO search_word SELECT unnest(string_to_array(%s, ' '))"
            " ON CONFLICT DO NOTHING",
            [" ".join(keys)],
        )
        if len(documents) > _MANY_DOCUMENTS:  # Each search would read through them one by one.
            cursor.execute("SELECT gin_clean_pending_list('search_tokens')")


def dialect(using: str = DEFAULT_DB_ALIAS) -> Sqlite | Postgres:
    return Postgres() if connections[using].vendor == "postgresql" else Sqlite()


def create_search_tables(using: str = DEFAULT_DB_ALIAS, **_: Any) -> None:
    """Create the tables and triggers if needed, and queue every item if the index is new."""
    connection = connections[using]
    with transaction.atomic(using), connection.cursor() as cursor:
        tables = connection.introspection.table_names(cursor)
        if "catalog_metadata" not in tables:
            return
        for statement in dialect(using).definitions():
            cursor.execute(statement)
        if "search_entry" not in tables:
            cursor.execute(NOTE_EVERY_ITEM)
