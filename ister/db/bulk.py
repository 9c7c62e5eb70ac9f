"""The one bulk writer: plain tuples, at several times the ORM's speed.

Columns are attribute names (`item_id`). Values in rows must be ready for the database: text,
numbers, booleans, None, what JSON can hold in a JSON column, or the result of `prepared`.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

import msgspec
from django.db import connection, models, transaction
from django.db.models.deletion import Collector

# Keeps an IN list under SQLite's limit on variables, with room for a second one.
IN_LIST_SIZE = 5000
_ROWS_PER_INSERT = 100
T = TypeVar("T")


@models.Field.register_lookup
@models.ForeignObject.register_lookup
class Among(models.Lookup):
    """`in` for any number of ids or texts. As one parameter, it costs Django nothing per value."""

    lookup_name = "among"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        column, parameters = self.process_lhs(compiler, connection)
        condition, parameter = among(self.rhs, connection)
        return f"{column} {condition}", [*parameters, parameter]


def among(values: Iterable[Any], database: Any = connection) -> tuple[str, Any]:
    """Return the `among` lookup for raw SQL: what follows the column, and its one parameter."""
    if database.vendor == "postgresql":
        return "= ANY(%s)", [*values]
    return "IN (SELECT value FROM json_each(%s))", msgspec.json.encode([*values]).decode()


def chunked(values: Iterable[T], size: int = IN_LIST_SIZE) -> Iterator[list[T]]:
    iterator = iter(values)
    while chunk := list(islice(iterator, size)):
        yield chunk


def packed(groups: Iterable[Iterable[T]], size: int) -> Iterator[list[T]]:
    """Like `chunked`, but keep each group whole, so that a chunk may exceed `size`."""
    chunk: list[T] = []
    for group in groups:
        chunk += group
        if len(chunk) >= size:
            yield chunk
            chunk = []
    if chunk:
        yield chunk


def prepared(model: type[models.Model], column: str, value: Any) -> Any:
    """Return a date as the database wants it."""
    return _fields(model)[column].get_db_prep_save(value, connection)


def _by_column(
    model: type[models.Model], columns: Sequence[str], rows: Sequence[tuple[Any, ...]]
) -> list[Sequence[Any]]:
    """Return the values of each column, with JSON as text."""
    fields = _fields(model)
    values: list[Sequence[Any]] = list(zip(*rows, strict=True))
    for n, name in enumerate(columns):
        if isinstance(fields[name], models.JSONField):
            values[n] = [v if v is None else msgspec.json.encode(v).decode() for v in values[n]]
    return values


def reserve_ids(model: type[models.Model], count: int) -> Sequence[int]:
    """Take ids for rows that refer to each other. Call it inside the transaction."""
    table = model._meta.db_table
    if count == 0:
        return ()
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT nextval(pg_get_serial_sequence(%s, 'id')) FROM generate_series(1, %s)",
                [table, count],
            )
            return [row[0] for row in cursor.fetchall()]
        cursor.execute("SELECT seq FROM sqlite_sequence WHERE name = %s", [table])
        row = cursor.fetchone()
        last = (row[0] if row else 0) + count
        if row:
            cursor.execute("UPDATE sqlite_sequence SET seq = %s WHERE name = %s", [last, table])
        else:
            cursor.execute("INSERT INTO sqlite_sequence (seq, name) VALUES (%s, %s)", [last, table])
        return range(last - count + 1, last + 1)


def insert(
    model: type[models.Model],
    columns: Sequence[str],
    rows: Sequence[tuple[Any, ...]],
    **constants: Any,
) -> None:
    """Insert rows. Other columns get `constants`, or else their defaults."""
    if not rows:
        return
    by_column = _by_column(model, columns, rows)
    fields = _fields(model)
    defaults = {name: f.get_default() for name, f in fields.items() if f.has_default()}
    shared = {
        name: prepared(model, name, value)
        for name, value in (defaults | constants).items()
        if name not in columns
    }
    names = ", ".join(_quoted(fields[name].column) for name in (*columns, *shared))
    target = f"{_quoted(model._meta.db_table)} ({names})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in zip(*by_column, strict=True):
                    copy.write_row((*row, *shared.values()))
            return
        slots, varying = _fold_constants(by_column)
        values = f"({', '.join([*slots, *map(_literal, shared.values())])})"
        # Many rows to a statement, as each statement also updates the table's sequence.
        for chunk in chunked(varying, _ROWS_PER_INSERT):
            statement = f"INSERT INTO {target} VALUES {', '.join([values] * len(chunk))}"
            connection.connection.execute(statement, [*chain.from_iterable(chunk)])


def update(
    model: type[models.Model], columns: Sequence[str], rows: Sequence[tuple[Any, ...]]
) -> None:
    """Update rows, each given as its new values followed by its id."""
    if not rows:
        return
    by_column = _by_column(model, columns, rows)
    fields = [_fields(model)[name] for name in columns]

    def statement(slots: Sequence[str], source: str = "") -> str:
        pairs = zip(fields, slots, strict=False)
        changes = ", ".join(f"{_quoted(field.column)} = {slot}" for field, slot in pairs)
        table = _quoted(model._meta.db_table)
        return f"UPDATE {table} SET {changes} {source} WHERE id = {slots[-1]}"

    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            slots, varying = _fold_constants(by_column)
            connection.connection.executemany(statement(slots), varying)
            return
        # A statement for each row would cost PostgreSQL several times as much.
        types = [*(field.cast_db_type(connection) for field in fields), "bigint"]
        slots = [f"(given ->> {n})::{kind}" for n, kind in enumerate(types)]
        together = statement(slots, "FROM jsonb_array_elements(%s::jsonb) AS given")
        for chunk in chunked({row[-1]: row for row in zip(*by_column, strict=True)}.values()):
            cursor.execute(together, [msgspec.json.encode(chunk, enc_hook=int).decode()])


def delete(model: type[models.Model], ids: Iterable[int]) -> None:
    """Delete rows and whatever depends on them, without making an object of each as Django does."""
    for chunk in chunked(ids):
        with transaction.atomic(savepoint=False):
            _delete(model._base_manager.filter(pk__among=chunk), chunk)


def _delete(rows: models.QuerySet[Any], ids: list[int]) -> None:
    relations = [
        field
        for field in rows.model._meta.get_fields(include_hidden=True)
        if isinstance(field, models.ManyToOneRel)
    ]
    if any(each.on_delete not in (models.CASCADE, models.SET_NULL) for each in relations):
        rows.delete()
        return
    for relation in relations:
        model, name = relation.field.model, relation.field.name
        dependents = model._base_manager.filter(**{f"{name}__among": ids}).order_by()
        if relation.on_delete is models.SET_NULL:
            dependents.update(**{name: None})
        elif Collector(connection.alias).can_fast_delete(dependents):
            dependents.delete()
        else:
            delete(model, dependents.values_list("pk", flat=True))
    rows._raw_delete(connection.alias)


def select(
    queryset: models.QuerySet[Any], column: str, values: Iterable[Any], *columns: str
) -> list[tuple[Any, ...]]:
    """Return `columns` of the rows whose `column` is among any number of `values`."""
    wanted = deque(values)  # Django would look at each element of a list.
    return (
        list(queryset.filter(**{f"{column}__among": wanted}).values_list(*columns))
        if wanted
        else []
    )


def grouped(
    queryset: models.QuerySet[Any], column: str, values: Iterable[Any], *columns: str
) -> defaultdict[Any, list[Any]]:
    """Like `select`, but by the value of `column`. A single column comes without its tuple."""
    groups, wanted = defaultdict(list), slice(1, None) if columns[1:] else 1
    for row in select(queryset, column, values, column, *columns):
        groups[row[0]].append(row[wanted])
    return groups


def reconcile(
    model: type[models.Model],
    columns: Sequence[str],
    stored: Iterable[tuple[Any, ...]],
    wanted: Iterable[tuple[Any, ...]],
    key_length: int,
    **constants: Any,
) -> None:
    """Turn the `stored` rows (values, then id) into the `wanted` ones, writing only differences.

    Rows that agree in their first `key_length` values are the same row and keep their id.
    """
    missing = {row[:key_length]: row for row in wanted}
    changed, surplus = [], []
    for *values, row_id in stored:
        row = missing.pop(tuple(values[:key_length]), None)
        if row is None:
            surplus.append(row_id)
        elif row != tuple(values):
            changed.append((*row, row_id))
    delete(model, surplus)
    update(model, columns, changed)
    insert(model, columns, list(missing.values()), **constants)


def _fold_constants(by_column: list[Sequence[Any]]) -> tuple[list[str], Iterable[tuple[Any, ...]]]:
    """Return each column's SQL, and the rows without the columns that never vary.

    Binding is most of SQLite's cost, and None and booleans take Python's slowest way there.
    """
    slots, varying = [], []
    for column in by_column:
        first = column[0]
        if (first is None or isinstance(first, int)) and column.count(first) == len(column):
            slots.append(_literal(first))
        else:
            slots.append("?")
            varying.append(column)
    return slots, zip(*varying, strict=True) if varying else [()] * len(by_column[0])


def _literal(value: Any) -> str:
    if isinstance(value, str):
        return "'{}'".format(value.replace("'", "''"))
    return "NULL" if value is None else repr(value + 0)


def _fields(model: type[models.Model]) -> dict[str, Any]:
    return {field.attname: field for field in model._meta.concrete_fields}


def _quoted(name: str) -> str:
    return connection.ops.quote_name(name)
