"""What every provider offers, and how the loose values of their replies are read."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any, ClassVar, NamedTuple
from urllib.parse import quote

from ister.errors import IsterError
from ister.media.languages import language_code
from metadata.config import MetadataConfig
from metadata.findings import Candidate, Findings, RemotePicture, Subject
from metadata.matching import Verdict, choose
from metadata.web import ProviderError, Service, Web

MAX_TEXT_LENGTH = 20_000
MAX_NAME_LENGTH = 500


class Language(NamedTuple):
    tag: str  # "pt-BR" or "pt".
    code: str  # "por".

    @property
    def short(self) -> str:
        return self.tag.partition("-")[0]


class Provider(ABC):
    name: ClassVar[str]
    service: ClassVar[Service]
    sources: ClassVar[tuple[str, ...]]  # Of the texts and pictures that it gives.
    # For each kind that it knows, in the order to ask: the scheme of its ids.
    schemes: ClassVar[Mapping[str, str]]
    library_types: ClassVar[tuple[str, ...]]
    other_schemes: ClassVar[tuple[str, ...]] = ()  # Ids that it can look up, too.
    renew_after: ClassVar[timedelta | None] = None
    gives_cast: ClassVar[bool] = False

    def __init__(self, web: Web) -> None:
        self.web = web
        self.settings = web.settings

    def is_usable(self) -> bool:
        return True

    def covers(self, subject: Subject) -> bool:
        return subject.kind in self.schemes and subject.library_type in self.library_types

    def look_up(self, scheme: str, value: str, subject: Subject) -> Candidate | None:
        """Return what an id of one of `other_schemes` names."""
        return None

    def search(self, subject: Subject, name: str) -> list[Candidate]:
        return []

    def choose(self, subject: Subject, candidates: list[Candidate]) -> Verdict:
        return choose(subject, candidates)

    @abstractmethod
    def fetch(self, subject: Subject, external_id: str) -> Findings:
        """Return all that is known under an id. Raises AbsentError if it names nothing."""

    def pictures(self, subject: Subject, external_id: str) -> list[RemotePicture]:
        """Return all that an admin can choose from."""
        return list(self.fetch(subject, external_id).pictures)

    def bad_reply(self, fault: str) -> ProviderError:
        return ProviderError(f"{self.service.name} failed: its reply is not as documented: {fault}")

    def required(self, record: object, member: str) -> str:
        """Return a text that the reply must hold."""
        if (value := text(at(record, member))) is None:
            raise self.bad_reply(f"it has no {member}")
        return value


def languages(settings: MetadataConfig) -> list[Language]:
    from iso639 import Lang

    found = []
    for given in settings.metadata_languages or ("en",):
        code = language_code(given)
        short = Lang(pt2t=code).pt1 if code else None
        if not code or not short:
            raise IsterError(f"ISTER_METADATA_LANGUAGES holds {given!r}. Use codes such as en,nl.")
        region = given.replace("_", "-").partition("-")[2].upper()
        found.append(Language(f"{short}-{region}" if region else short, code))
    return list(dict.fromkeys(found))


def url_of(base: str, *segments: object) -> str:
    """Join a URL. Each segment is quoted, since an id from an NFO file may be any text."""
    quoted = (quote(str(segment), safe=":") for segment in segments)
    return "/".join((base.rstrip("/"), *(part if part.strip(".") else "-" for part in quoted)))


def text(value: object, limit: int = MAX_TEXT_LENGTH) -> str | None:
    return value.replace("\0", "").strip()[:limit] or None if isinstance(value, str) else None


def names(values: Iterable[object]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (text(value, MAX_NAME_LENGTH) for value in values))))


def joined(values: Iterable[object]) -> str | None:
    return ", ".join(names(values)) or None


def whole(value: object) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 2**31 else None


def decimal(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and abs(value) < 2**31 else None


def at(value: Any, *path: str) -> Any:
    """Return a nested member, or None if any step is absent or null."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def values_at(value: Any, *path: str) -> list[Any]:
    found = at(value, *path)
    return found if isinstance(found, list) else []


def rows(value: Any, *path: str) -> list[dict[str, Any]]:
    return [row for row in values_at(value, *path) if isinstance(row, dict)]
