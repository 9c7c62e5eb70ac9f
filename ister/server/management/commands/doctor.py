"""`ister doctor`."""

from collections import Counter
from typing import Any

from ister.checks import Level, run_checks
from ister.command import IsterCommand
from ister.errors import IsterError


class Command(IsterCommand):
    help = "Checks the database, broker, directories, nodes, watch limits and codecs."

    def handle(self, **options: Any) -> None:
        levels: Counter[Level] = Counter()
        for finding in run_checks():
            levels[finding.level] += 1
            self.stdout.write(f"{finding.level:8}{finding.subject}: {finding.message}")
        if levels[Level.ERROR]:
            raise IsterError(f"{levels[Level.ERROR]} of the checks failed; each says what to fix.")
