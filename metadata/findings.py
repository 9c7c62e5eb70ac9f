"""What providers are asked about and what they answer, free of the database and the network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ister.catalog.kinds import CreditType, ImageType


@dataclass(frozen=True, slots=True)
class EpisodeSlot:
    item_id: int
    number: int
    date: str | None  # If its file is named by one.
    # Set if its number or date is not its own, so that only this title can identify it.
    title: str | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class Subject:
    """An item as its files describe it. What a provider said about it is no evidence."""

    item_id: int
    library_id: int | None
    library_type: str | None
    kind: str
    names: tuple[str, ...]  # The likeliest first.
    year: int | None = None
    creator: str | None = None
    number: int = 0
    ids: Mapping[str, str] = field(default_factory=dict)  # From names, tags and NFO files.
    picks: Mapping[str, str] = field(default_factory=dict)  # An admin's ids; "" for no match.
    # Ids that other matches lead to: an album's to its artist, an artist's to Wikidata.
    leads: Mapping[str, str] = field(default_factory=dict)
    episodes: tuple[EpisodeSlot, ...] = ()
    author_series: tuple[str, ...] = ()  # Of a book that is in none.
    title_with_year: str | None = None  # If `year` may be part of the title instead.


@dataclass(frozen=True, slots=True)
class Text:
    source: str
    source_uri: str
    language: str | None = None
    title: str | None = None
    description: str | None = None
    tagline: str | None = None
    released: str | None = None
    genres: tuple[str, ...] | None = None
    age_rating: str | None = None
    collection: str | None = None
    details: dict[str, Any] | None = None  # Keys: see `Metadata`.


@dataclass(frozen=True, slots=True)
class RemotePicture:
    type: ImageType
    source: str
    url: str
    preview_url: str | None = None
    width: int | None = None
    height: int | None = None
    language: str | None = None
    score: float | None = None
    public_only: bool = False  # A public host named it.


@dataclass(frozen=True, slots=True)
class Role:
    name: str
    type: CreditType
    character: str | None
    external_id: str
    portrait: RemotePicture | None


@dataclass(frozen=True, slots=True)
class Findings:
    texts: Sequence[Text] = ()  # In the order of the configured languages.
    pictures: Sequence[RemotePicture] = ()  # At most one of each type.
    cast: Sequence[Role] = ()
    ids: Mapping[str, str | None] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)
    episodes: Mapping[int, "Findings"] = field(default_factory=dict)  # By item.


@dataclass(frozen=True, slots=True)
class Candidate:
    external_id: str
    titles: tuple[str, ...]  # The one to show first.
    year: int | None = None
    creators: tuple[str, ...] | None = None  # None if the provider does not say.
    renown: int = 0  # Votes, or the like.
    note: str | None = None
    findings: Findings | None = None  # If the search has told everything already.
