"""Brings the index up to date with the items that the triggers noted."""

from collections import defaultdict
from typing import Any

from django.db import connection

from ister.catalog.kinds import CreditType, ItemKind
from ister.catalog.search.tables import NOTE_EVERY_ITEM, dialect
from ister.catalog.search.words import WORK_MARK, context_part, titles_part, vocabulary_keys
from ister.db.bulk import among

BATCH_SIZE = 2000  # Other writers wait for a batch.
PART_KINDS = frozenset(
    {ItemKind.EPISODE, ItemKind.TRACK, ItemKind.CHAPTER, ItemKind.PODCAST_EPISODE}
)


def index_pending(*, wait: bool = True) -> bool:
    """Index the oldest changes, and return whether more may be left."""
    sql = dialect()
    with connection.cursor() as cursor:
        cursor.execute(sql.has_pending)
        if not cursor.fetchone()[0]:
            return False
        with sql.writing(cursor, wait=wait):
            noted = sql.take_pending(cursor, BATCH_SIZE)
            ids = sorted(set(noted))
            vocabulary: set[str] = set()
            documents = _documents(cursor, ids, vocabulary)
            sql.replace(cursor, ids, documents, vocabulary_keys(vocabulary))
    return len(noted) == BATCH_SIZE


def note_everything() -> None:
    """Have every document made again. Each stays searchable until it is replaced."""
    with connection.cursor() as cursor:
        cursor.execute(NOTE_EVERY_ITEM)


def _documents(cursor: Any, ids: list[int], vocabulary: set[str]) -> list[tuple[int, str]]:
    is_among, listed = among(ids)
    other_titles = defaultdict(list)
    cursor.execute(
        f"""SELECT i.id, m.title FROM catalog_metadata m JOIN catalog_item i ON i.id = m.item_id
        WHERE m.item_id {is_among} AND m.title <> i.title""",
        [listed],
    )
    for pk, title in cursor.fetchall():
        other_titles[pk].append(title)
    cursor.execute(
        f"""SELECT id, kind, title, nullif(name, title), person_id, parent_id FROM catalog_item
        WHERE id {is_among} AND kind <> '{ItemKind.SEASON}' ORDER BY id""",
        [listed],
    )
    rows = cursor.fetchall()
    # A track is found by its composers too, and an album by each of its artists.
    cursor.execute(
        f"""SELECT item_id, person_id FROM catalog_credit WHERE item_id {is_among}
        AND position > 0 AND type IN ('{CreditType.COMPOSER}', '{CreditType.PRIMARY}')""",
        [listed],
    )
    credited = defaultdict(list)
    for pk, person_id in cursor.fetchall():
        credited[pk].append(person_id)
    people = {row[4] or 0 for row in rows}.union(*credited.values())
    _, related = among(people | {row[5] or 0 for row in rows})
    # A season stands for its show.
    cursor.execute(
        f"""SELECT i.id, coalesce(s.title, i.title) FROM catalog_item i
        LEFT JOIN catalog_item s ON s.id = i.parent_id AND i.kind = '{ItemKind.SEASON}'
        WHERE i.id {is_among}""",
        [related],
    )
    context = {pk: context_part(title, vocabulary) for pk, title in cursor.fetchall()}
    documents = []
    for pk, kind, title, name, person_id, parent_id in rows:
        titles = [title]
        if name or pk in other_titles:
            titles = list(dict.fromkeys([title, name or title, *other_titles[pk]]))
        around = context.get(person_id, "") + context.get(parent_id, "")
        if pk in credited:
            around += "".join(context.get(other, "") for other in credited[pk])
        mark = "" if kind in PART_KINDS else WORK_MARK
        documents.append((pk, titles_part(titles, vocabulary) + around + mark))
    return documents
