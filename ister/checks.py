"""What `doctor` reports. A feature lists its checks as `CHECKS` in a module named `doctor`."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from ister.discovery import modules_named
from ister.logs import one_line


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    ERROR = "error"


@dataclass(frozen=True, slots=True)
class Finding:
    """Unless all is well, `message` says what to fix."""

    level: Level
    subject: str
    message: str


def run_checks() -> Iterator[Finding]:
    for module in modules_named("doctor"):
        for check in module.CHECKS:
            try:
                yield from check()
            except Exception as error:  # One broken check must not hide the others.
                subject = check.__name__.removeprefix("check_").replace("_", " ")
                yield Finding(Level.ERROR, subject, one_line(str(error)))
