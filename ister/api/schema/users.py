"""Users, their libraries, and stream tokens."""

from collections.abc import Iterable
from uuid import uuid4

from graphene import ID, Boolean, ObjectType, String

from ister.accounts import grants, models, tokens
from ister.api.engine.batching import batched, grouped
from ister.api.engine.context import Context
from ister.api.engine.declare import field, list_of, mutation, query, required
from ister.api.instants import instant
from ister.api.schema import objects
from ister.catalog.kinds import LibraryType
from ister.catalog.models import Library

_ID = ID(required=True)


class User(objects.Identified, ObjectType):
    name = String()
    email = String()
    is_admin = Boolean(required=True)


class StreamToken(objects.Identified, ObjectType):
    token = String(required=True)
    expires_at = String(required=True)


@query(required(list_of(User)), admin=True)
def users(context: Context) -> Iterable[models.User]:
    return models.User.objects.order_by("folded_name")


@field(User, required(list_of(objects.Library)))
@batched
def granted_libraries(people: list[models.User], context: Context) -> dict[int, list[Library]]:
    typed = Library.objects.filter(pk__in=context.libraries).exclude(type=LibraryType.FOLDER)
    return grouped(typed.order_by("pk"), "grants__user_id", people)


@mutation(required(Boolean), admin=True, library_id=_ID, visible_to_all=Boolean(required=True))
def set_library_visible_to_all(context: Context, library_id: str, visible_to_all: bool) -> bool:
    grants.set_visible_to_all(library_id, visible=visible_to_all)
    return True


@mutation(
    required(Boolean), admin=True, user_id=_ID, library_id=_ID, granted=Boolean(required=True)
)
def set_user_library_access(context: Context, user_id: str, library_id: str, granted: bool) -> bool:
    grants.set_access(user_id, library_id, granted=granted)
    return True


@mutation(required(StreamToken))
def create_stream_token(context: Context) -> StreamToken:
    """For `?token=` in the URLs of media. It lasts a day, and does not open GraphQL."""
    token, expires_at = tokens.create_stream_token(context.user)
    return StreamToken(id=str(uuid4()), token=token, expires_at=instant(expires_at))
