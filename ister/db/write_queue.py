"""Makes SQLite's writers take turns.

SQLite keeps no queue: a writer that waits only looks again now and then, so a scan that writes in
a loop would starve it. Here a writer holds a lock file while it waits, which keeps later ones back.
"""

from collections.abc import Callable
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper

from ister.datafolder import locked

_TAKES_THE_LOCK = ("BEGIN", "INSERT", "UPDATE", "DELETE")


def queue_writes(connection: BaseDatabaseWrapper, **_: object) -> None:
    if connection.vendor == "sqlite" and _in_turn not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _in_turn)


def _in_turn(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: Any) -> Any:
    if context["connection"].connection.in_transaction or not sql.startswith(_TAKES_THE_LOCK):
        return execute(sql, params, many, context)
    with locked("write"):
        return execute(sql, params, many, context)
