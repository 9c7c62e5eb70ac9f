"""Decorators through which any module adds fields, as `extend type` does in SDL.

A field is named after its function, in camel case, and described by its docstring. Its arguments
are graphene's, such as `limit=graphene.Int()`; one that the client leaves out is not passed.
A root field needs a login, unless it is a query with `public=True`; `admin=True` needs an admin.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from inspect import getdoc
from operator import attrgetter
from typing import Any, TypeVar

import graphene
from graphene.utils.str_converters import to_camel_case
from graphql import GraphQLResolveInfo

from ister.api.engine.batching import Batched
from ister.api.engine.context import Context
from ister.errors import ForbiddenError, UnauthorizedError

Function = TypeVar("Function", bound=Callable[..., Any] | Batched)
required = graphene.NonNull


class Query(graphene.ObjectType):
    pass


class Mutation(graphene.ObjectType):
    pass


class Subscription(graphene.ObjectType):
    pass


@dataclass(frozen=True, slots=True)
class Resolver:
    """Adapts `read(parent, context, **arguments)`, which the executor can also call directly."""

    read: Callable[..., Any]
    get: Callable[[Any], Any] | None = None  # The same, if it needs nothing but the parent.
    makes_peers: bool = False  # The elements of the lists that it returns are peers already.

    @classmethod
    def of(cls, get: Callable[[Any], Any]) -> "Resolver":
        return cls(lambda parent, context: get(parent), get)

    def __call__(self, parent: Any, info: GraphQLResolveInfo, /, **arguments: Any) -> Any:
        return self.read(parent, info.context, **arguments)


# By field name: `open(context, **arguments)`, which returns the subscription's events.
EVENT_SOURCES: dict[str, Callable[..., Any]] = {}


def list_of(element: Any) -> graphene.List:
    """Return the type `[element!]`."""
    return graphene.List(required(element))


def enum_of(name: str, description: str, values: Iterable[str]) -> Any:
    """Return an enum of the values in upper case. Resolvers take and give them as they are."""
    members = {value.upper(): str(value) for value in values}
    return graphene.Enum.from_enum(StrEnum(name, members), description=description)


def value(type_: Any, source: str | Callable[[Any], Any], description: str | None = None) -> Any:
    """Return a field for a class body that reads an attribute of the parent, or calls `source`."""
    resolver = Resolver.of(attrgetter(source) if isinstance(source, str) else source)
    return graphene.Field(type_, resolver=resolver, description=description)


def field(
    owners: Any, type_: Any, /, *, named: str | None = None, **arguments: Any
) -> Callable[[Function], Function]:
    """Add `function(parent, context, **arguments)`, or a `batched` one, to a type or to several."""

    def decorate(function: Function) -> Function:
        source = function.load if isinstance(function, Batched) else function
        add_field(owners, named or source.__name__, type_, function, getdoc(source), arguments)
        return function

    return decorate


def query(type_: Any, /, **options: Any) -> Callable[[Function], Function]:
    """Add `function(context, **arguments)` to Query."""
    return _root_field(Query, type_, **options)


def mutation(type_: Any, /, **options: Any) -> Callable[[Function], Function]:
    """Add `function(context, **arguments)` to Mutation."""
    return _root_field(Mutation, type_, public=False, **options)


def subscription(type_: Any, /, **options: Any) -> Callable[[Function], Function]:
    """Add `function(context, **arguments)`, which checks its input once and returns a feed."""
    return _root_field(Subscription, type_, public=False, **options)


def _root_field(
    root: Any, type_: Any, named: str = "", public: bool = False, admin: bool = False, **args: Any
) -> Callable[[Function], Function]:
    def decorate(function: Any) -> Any:
        def check(context: Context) -> None:
            if context.caller is None and not public:
                raise UnauthorizedError("Sign in, or send a bearer token.")
            if admin and not context.user.is_admin:
                raise ForbiddenError("Only an admin may do this.")

        def call(context: Context, /, **given: Any) -> Any:
            check(context)
            return function(context, **given)

        def read(event: Any, context: Context, /, **given: Any) -> Any:
            if root is not Subscription:
                return call(context, **given)
            check(context)
            return event

        name = named or function.__name__
        if root is Subscription:
            EVENT_SOURCES[to_camel_case(name)] = call
        add_field(root, name, type_, read, getdoc(function), args)
        return function

    return decorate


def add_field(
    owners: Any,
    name: str,
    type_: Any,
    read: Callable[..., Any] | Batched,
    description: str | None = None,
    arguments: dict[str, Any] | None = None,
) -> None:
    """Like `field`, for a resolver that is shared or too short to need a name."""
    if isinstance(read, Batched):
        is_list = isinstance(type_.of_type if isinstance(type_, required) else type_, graphene.List)
        resolver = Resolver(read.reader(() if is_list else None), makes_peers=True)
    else:
        resolver = Resolver(read)
    for owner in owners if isinstance(owners, tuple) else (owners,):
        assert name not in owner._meta.fields, f"{owner}.{name} is declared twice"
        owner._meta.fields[name] = graphene.Field(
            type_, args=arguments, resolver=resolver, description=description
        )
