"""`ister move_database`."""

from argparse import ArgumentParser
from typing import Any

from django.db import DatabaseError

from ister.catalog.nodes import running_nodes
from ister.command import IsterCommand
from ister.db.move_database import move_to_postgresql
from ister.errors import IsterError
from ister.logs import one_line


class Command(IsterCommand):
    help = "Copies the embedded database to an empty PostgreSQL one, with every id and all history."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("url", help="postgresql://user:password@host/name")

    def handle(self, *, url: str, **options: Any) -> None:
        try:
            counts = move_to_postgresql(url, running_nodes())
        except DatabaseError as error:
            cause = one_line(str(error))
            raise IsterError(f"Nothing was moved: {cause}. Check the URL and its user.") from error
        self.stdout.write(
            f"Copied {sum(counts.values()):,} rows of {len(counts)} tables. Set ISTER_DATABASE_URL "
            "to that URL, keep this data folder, and start the server. The SQLite file stays."
        )
