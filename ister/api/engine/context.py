"""What a resolver knows about its caller."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

from ister.accounts.addresses import base_url
from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_libraries
from ister.catalog.models import Item, Library
from ister.catalog.queries.scope import Scope
from ister.errors import UnauthorizedError


@dataclass(slots=True)
class Peers:
    """Objects whose fields are loaded together, and what has been loaded for them."""

    members: list[Any] = field(default_factory=list)
    answers: dict[object, Mapping[Any, Any] | Exception] = field(default_factory=dict)


class Context:
    """Lives for one operation, or for one event of a subscription."""

    def __init__(self, caller: User | None, request: HttpRequest) -> None:
        self.caller = caller
        self.request = request
        self.fragment_types: frozenset[str] = frozenset()  # Those named as in `... on Game`.
        self.peers: dict[int, Peers] = {}  # By the id() of each member.

    @property
    def user(self) -> User:
        if self.caller is None:
            raise UnauthorizedError("Sign in, or send a bearer token.")
        return self.caller

    @cached_property
    def base_url(self) -> str:
        return base_url(self.request)

    @cached_property
    def libraries(self) -> dict[int, Library]:
        """The libraries that the user sees, by id."""
        return {library.pk: library for library in visible_libraries(self.user)}

    @cached_property
    def scope(self) -> Scope:
        return scope_of(self.user, self.libraries.values())

    @cached_property
    def items(self) -> QuerySet[Item]:
        """The items that the user sees. It is shared, so narrow it before reading it."""
        return self.scope.items()
