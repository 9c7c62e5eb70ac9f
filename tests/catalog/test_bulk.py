"""The bulk writer stores the same values on both databases."""

from datetime import UTC, datetime

import pytest
from django.db import connection

from ister.catalog.models import Directory, File, Folder, Item, WatchStatus
from ister.db import bulk, schema
from ister.jobs import sweep
from tests.support.catalog import run_jobs

COLUMNS = ("name", "number", "stated_year", "visible", "details", "added_at")
MOMENT = datetime(2020, 2, 29, 23, 59, 58, 123456, UTC)


def make_items(count):
    rows = [("movie", str(n), "", "", "") for n in range(count)]
    bulk.insert(Item, ("kind", "key", "name", "title", "sort_name"), rows)
    return list(Item.objects.order_by("pk").values_list("pk", flat=True))


def test_updates_keep_every_kind_of_value_and_the_last_word(db):
    values = [
        ("'); -- %s \\ \" null 夜\U0010fe80", 0.1, -1, True, {"a": ["'%s"]}, MOMENT),
        ("null", None, None, False, "text", MOMENT),
        ("", 1e20, 2**31 - 1, False, None, MOMENT),
    ]
    ids = make_items(len(values))
    rows = [
        (
            *(
                bulk.prepared(Item, c, v) if c == "added_at" else v
                for c, v in zip(COLUMNS, row, strict=True)
            ),
            pk,
        )
        for row, pk in [(values[2], ids[0]), *zip(values, ids, strict=True)]
    ]
    bulk.update(Item, COLUMNS, rows)
    assert list(Item.objects.order_by("pk").values_list(*COLUMNS)) == values
    assert Item.objects.filter(details__isnull=True).count() == 1


@pytest.mark.skipif(connection.vendor != "postgresql", reason="Needs PostgreSQL")
def test_postgresql_learns_of_a_table_that_grows_during_a_scan(transactional_db):
    make_items(3000)
    schema.keep_statistics_in_step()
    assert "rows=3000 " in Item.objects.explain()


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL knows about NULL")
def test_children_are_found_by_index_where_no_item_has_a_parent(db, monkeypatch):
    make_items(3000)
    monkeypatch.setattr(schema, "MIN_ROWS_FOR_STATISTICS", 0)
    directory = Directory.objects.create(name="d", location="/d")
    folder = Folder.objects.create(directory=directory)
    File.objects.create(directory=directory, folder=folder)
    schema.refresh_statistics()
    assert "item_children" in Item.objects.filter(parent=1, visible=True).explain()
    with connection.cursor() as cursor:  # The connection would keep them past the rollback.
        cursor.execute("DELETE FROM sqlite_stat1")
        cursor.execute("ANALYZE sqlite_schema")


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL analyzes by itself")
def test_a_history_that_grows_without_a_scan_is_not_read_whole_for_each_album(user):
    item_ids = make_items(3000)
    bulk.insert(WatchStatus, ("item_id",), [(pk,) for pk in item_ids * 10], user_id=user.pk)
    plays = WatchStatus.objects.filter(user=user, item__parent__among=[1, 2])
    assert "status_by_age" in plays.explain()
    sweep.request_periodic()
    assert run_jobs("statistics") == []
    assert "status_of_item" in plays.explain()
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM sqlite_stat1")
        cursor.execute("ANALYZE sqlite_schema")
