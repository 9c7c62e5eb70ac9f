"""What a stage is. A feature lists its own as `STAGES` in a module named `stages`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import timedelta
from enum import IntEnum, StrEnum
from functools import cache

from django.utils.module_loading import import_string

from ister.catalog.kinds import LibraryType
from ister.catalog.models import Directory
from ister.discovery import modules_named
from ister.jobs.run import Run


class Lane(IntEnum):
    """Lanes have their own slots in a worker, so slow work never holds up a scan."""

    SCAN = 0  # What `scan --quick` runs.
    ANALYSIS = 1  # Heavy decoding: one job at a time on a node.
    NETWORK = 2  # Waits for providers and feeds.
    UPKEEP = 3


class Scope(StrEnum):
    DIRECTORY = "directory"  # On a node that can reach it.
    NODE = "node"
    CLUSTER = "cluster"


class RetryLater(Exception):
    """Raised by a stage that has to wait. It is no failure, and the cursor stays."""

    def __init__(self, delay_s: float, reason: str = "") -> None:
        super().__init__(reason)
        self.delay_s = delay_s


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    # Does one chunk, and returns True while more remains.
    work: Callable[[Run], bool]
    lane: Lane
    scope: Scope = Scope.DIRECTORY
    after: str | None = None  # It is requested whenever that stage finishes.
    every: timedelta | None = None
    types: Collection[LibraryType] = tuple(LibraryType)  # The libraries that it is for.
    applies: Callable[[Directory], bool] = lambda directory: True
    chunk_s: float = 20
    offloadable: bool = False  # A node without the media may do it.

    def is_on_for(self, directory: Directory) -> bool:
        library = directory.library
        off = library and (self.name in library.disabled_stages or library.type not in self.types)
        return not off and self.applies(directory)


def imported_on_use(path: str) -> Callable[[Run], bool]:
    """Return a stage's work by its dotted path, so that other commands start without it."""
    return lambda run: import_string(path)(run)


@cache
def stages() -> dict[str, Stage]:
    return {stage.name: stage for module in modules_named("stages") for stage in module.STAGES}


def followers(stage: Stage, directory: Directory | None) -> list[Stage]:
    """Return the stages to request after this one. One that is off lets its own follow."""
    found = []
    for follower in stages().values():
        if follower.after == stage.name:
            if directory is None or follower.is_on_for(directory):
                found.append(follower)
            else:
                found += followers(follower, directory)
    return sorted(found, key=lambda follower: follower.lane)


def depth(stage: Stage) -> int:
    """Return how many stages come before this one."""
    return 1 + depth(stages()[stage.after]) if stage.after in stages() else 0


def first_stage(stage: Stage) -> Stage:
    """Return the stage that starts the chain which this one is part of."""
    return first_stage(stages()[stage.after]) if stage.after in stages() else stage
