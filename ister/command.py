"""The base of Ister's management commands."""

from typing import Any

from django.core.management.base import BaseCommand
from django.db import DatabaseError

from ister.errors import IsterError
from ister.logs import one_line
from ister.startup import prepare
from ister.storage.names import legible

_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class IsterCommand(BaseCommand):
    """Prepares the data folder and the database first. Raise IsterError to end with a message."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }
    needs_database = True

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.needs_database:
                prepare()
            return super().execute(*args, **options)
        except DatabaseError as error:
            if options.get("traceback"):
                raise
            remedy = "Check ISTER_DATABASE_URL and the free disk space"
            if getattr(error.__cause__, "sqlite_errorname", "").startswith(_DAMAGED):
                remedy = "Its file is damaged: put a backup back with `ister restore`"
            raise IsterError(f"The database failed: {one_line(str(error))}. {remedy}.") from error
        except OSError as error:
            if options.get("traceback") or isinstance(error, BrokenPipeError):
                raise
            cause = one_line(str(error))
            raise IsterError(f"{cause}. Check the free disk space and the permissions.") from error


def shown(text: str) -> str:
    """Return a name for a terminal, where a control character could break the line or worse."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in legible(text))
