"""One call of an app: its parameters, its user and what they see. And the table of endpoints."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from enum import IntEnum
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import parse_qs

from django.http import HttpRequest, HttpResponse

from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_libraries
from ister.catalog.kinds import LibraryType
from ister.catalog.models import Library
from ister.catalog.queries.items import parse_id
from ister.catalog.queries.scope import Scope
from ister.errors import ForbiddenError, IsterError, NotFoundError

LIBRARY_TYPES = (LibraryType.MUSIC, LibraryType.PODCAST)
MAX_FORM_BYTES = 1024 * 1024  # The HTTP front has read this much before a view starts.
MAX_ENTRIES = 20_000  # Of one list that an app can page.
_MAX_DIGITS = 18
_MAX_NAME_LENGTH = 100
_FORM = "application/x-www-form-urlencoded"
Fields = dict[str, Any]


class Code(IntEnum):
    GENERIC = 0
    MISSING_PARAMETER = 10
    WRONG_CREDENTIALS = 40
    CONFLICTING_CREDENTIALS = 43
    WRONG_API_KEY = 44
    FORBIDDEN = 50
    NOT_FOUND = 70


class ProtocolError(IsterError):
    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code


class Call:
    user: User  # Once signed in.

    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        self._values = _parsed(request.META.get("QUERY_STRING", "").encode("latin-1"))

    def read_form(self) -> None:
        """Add the parameters of a POST. Django would refuse a playlist of over 1,000 songs."""
        if self.request.method != "POST" or self.request.content_type not in (_FORM, ""):
            return
        if parse_id(self.request.META.get("CONTENT_LENGTH")) > MAX_FORM_BYTES:
            raise IsterError("A form takes at most 1 MiB.")
        for name, values in _parsed(self.request.body).items():
            self._values.setdefault(name, []).extend(values)

    def all(self, name: str) -> list[str]:
        return [value for value in self._values.get(name, ()) if value]

    def text(self, name: str) -> str | None:
        return next(iter(self._values.get(name, ())), None)

    def required(self, name: str) -> str:
        if not (value := self.text(name)):
            raise ProtocolError(Code.MISSING_PARAMETER, f"The parameter {name} is missing.")
        return value

    def number(self, name: str, default: int | None = None) -> int:
        """Return a whole number from 0. Without a default, the parameter is required."""
        if default is not None and not self.text(name):
            return default
        return whole_number(name, self.required(name))

    def flag(self, name: str, *, default: bool) -> bool:
        value = (self.text(name) or str(default)).lower()
        if value not in ("true", "1", "false", "0"):
            raise IsterError(f"{name} must be true or false.")
        return value in ("true", "1")

    def require_admin(self) -> None:
        if not self.user.is_admin:
            raise ForbiddenError("Only an admin may do this.")

    def require_own_name(self) -> None:
        if User.fold(self.text("username") or self.user.name) != self.user.folded_name:
            raise ForbiddenError("An app can ask only about its own user.")

    @property
    def app_name(self) -> str:
        name = "".join(filter(str.isprintable, (self.text("c") or "")[:_MAX_NAME_LENGTH]))
        return name.strip() or "Subsonic"

    @cached_property
    def libraries(self) -> list[Library]:
        return [one for one in visible_libraries(self.user) if one.type in LIBRARY_TYPES]

    @property
    def music_libraries(self) -> list[Library]:
        music = (library for library in self.libraries if library.type == LibraryType.MUSIC)
        return sorted(music, key=lambda library: library.pk)

    @cached_property
    def scope(self) -> Scope:
        return scope_of(self.user, self.libraries)

    @cached_property
    def music(self) -> Scope:
        """The music libraries, or the one that `musicFolderId` names."""
        chosen = self.music_libraries
        if wanted := set(map(parse_id, self.all("musicFolderId"))):
            chosen = [library for library in chosen if library.pk in wanted]
            if len(chosen) < len(wanted):
                raise NotFoundError("No such music folder.")
        return scope_of(self.user, chosen)


def whole_number(name: str, text: str) -> int:
    """Read a parameter's value. Some apps give positions with a fraction."""
    whole, _, fraction = text.partition(".")
    if not (text.isascii() and whole.isdecimal() and (fraction or "0").isdecimal()):
        raise IsterError(f"{name} must be a number, from 0.")
    if len(whole) > _MAX_DIGITS:
        raise IsterError(f"{name} is too large.")
    return int(whole)


def moment_of(name: str, text: str) -> datetime:
    try:
        return datetime.fromtimestamp(whole_number(name, text) / 1000, UTC)
    except (ValueError, OverflowError, OSError):
        raise IsterError(f"{name} must be in milliseconds since 1970.") from None


def _parsed(form: bytes) -> dict[str, list[str]]:
    # PostgreSQL takes no NUL.
    text = form.decode(errors="replace").replace("\0", "\ufffd").replace("%00", "\ufffd")
    return parse_qs(text, keep_blank_values=True)


Endpoint = Callable[[Call], Mapping[str, Any] | HttpResponse | None]
AnyEndpoint = TypeVar("AnyEndpoint", bound=Endpoint)
ENDPOINTS: dict[str, Endpoint] = {}


def endpoint(*names: str) -> Callable[[AnyEndpoint], AnyEndpoint]:
    """Answer these names with a function that returns the reply's fields, or else bytes."""

    def register(function: AnyEndpoint) -> AnyEndpoint:
        ENDPOINTS.update(dict.fromkeys(names, function))
        return function

    return register
