"""`ister doctor`."""

from collections import Counter
from itertools import chain
from typing import Any

from ister.checks import Finding, Level, current_alerts, run_checks
from ister.command import IsterCommand
from ister.errors import IsterError


class Command(IsterCommand):
    help = "Checks the database, broker, directories, nodes, watch limits and codecs."

    def handle(self, **options: Any) -> None:
        levels: Counter[Level] = Counter()
        alerts = [Finding(Level.ERROR, alert.summary, alert.detail) for alert in current_alerts()]
        for finding in chain(alerts, (found for found in run_checks() if found not in alerts)):
            levels[finding.level] += 1
            self.stdout.write(f"{finding.level:8}{finding.subject}: {finding.message}")
        if levels[Level.ERROR]:
            raise IsterError(f"{levels[Level.ERROR]} of the checks failed; each says what to fix.")
