"""What another server holds, in the same form whichever server it is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from ister.catalog.kinds import ItemKind

Progress = Callable[[str], None]  # Takes a few words on what is being done.


@dataclass(frozen=True, slots=True, eq=False)
class Work:
    """A film, a song, an artist or the like, as the other server describes it."""

    kind: ItemKind | None  # None if only its file can tell.
    title: str
    original_title: str | None = None
    ids: tuple[tuple[str, str], ...] = ()  # Each is one of our schemes, and a value.
    path: str | None = None  # On the other machine.
    year: int | None = None
    length_ms: int | None = None
    artists: tuple[str, ...] = ()
    album: str | None = None
    show: "Work | None" = None
    group: int | None = None  # The season or the disc.
    number: int | None = None
    last_number: int | None = None  # Of a file with several episodes.

    def __str__(self) -> str:
        title = self.title
        if self.kind == ItemKind.EPISODE and self.group is not None and self.number is not None:
            title = f"S{self.group:02}E{self.number:02} {title}"
        elif self.kind in (ItemKind.MOVIE, ItemKind.SHOW) and self.year:
            title = f"{title} ({self.year})"
        above = (self.show.title if self.show else None, *self.artists[:1], self.album)
        return " / ".join(filter(None, (*above, title)))


class State(NamedTuple):
    """What one user did with one work. Servers know the date of the last play only."""

    plays: int = 0  # Finished ones.
    played_at: datetime | None = None
    position_ms: int = 0
    position_at: datetime | None = None
    favourite: bool = False
    rating: int | None = None  # Out of 10.
    favourite_at: datetime | None = None
    added_at: datetime | None = None  # Of the work. It stands in for a date that is missing.
    comment: str | None = None  # On the position.

    @property
    def is_empty(self) -> bool:
        return not (self.plays or self.position_ms or self.favourite or self.rating)


@dataclass(frozen=True, slots=True)
class TheirPlaylist:
    id: str
    name: str
    comment: str | None
    works: list[Work] | None  # None if the server does not give them.


@dataclass(frozen=True, slots=True)
class Holdings:
    """All that one user has there."""

    states: list[tuple[Work, State]] = field(default_factory=list)
    playlists: list[TheirPlaylist] = field(default_factory=list)


class Account(NamedTuple):
    name: str
    read: Callable[[], Holdings]
