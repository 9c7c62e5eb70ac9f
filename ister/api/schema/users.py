"""Users, their libraries, and stream tokens."""

from collections.abc import Iterable
from uuid import uuid4

from graphene import ID, Boolean, Int, ObjectType, String

from ister.accounts import grants, models, tokens
from ister.api.engine.batching import batched, grouped
from ister.api.engine.context import Context
from ister.api.engine.declare import field, list_of, mutation, query, required
from ister.api.schema import objects
from ister.catalog.kinds import LibraryType
from ister.catalog.models import Library
from ister.catalog.queries.items import get_row
from ister.instants import instant

_ID = ID(required=True)


class User(objects.Identified, ObjectType):
    name = String()
    email = String()
    is_admin = Boolean(required=True)
    only_granted = Boolean(required=True)
    max_age = Int()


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


@mutation(required(Boolean), admin=True, user_id=_ID, only_granted=Boolean(required=True))
def set_user_only_granted(context: Context, user_id: str, only_granted: bool) -> bool:
    """If true, the user sees no library that was not granted to them, however open it is."""
    grants.set_only_granted(_user(user_id), only_granted=only_granted)
    return True


@mutation(required(Boolean), admin=True, user_id=_ID, max_age=Int())
def set_user_max_age(context: Context, user_id: str, max_age: int | None = None) -> bool:
    """Hides what is rated above that age, and unrated films and shows. Null lifts the limit."""
    grants.set_max_age(_user(user_id), max_age)
    return True


def _user(user_id: str) -> models.User:
    return get_row(models.User.objects.all(), user_id, "No such user.")


@mutation(required(StreamToken))
def create_stream_token(context: Context) -> StreamToken:
    """For `?token=` in the URLs of media. It opens no GraphQL, and lasts a day at most."""
    token, expires_at = tokens.create_stream_token(context.user)
    return StreamToken(id=str(uuid4()), token=token, expires_at=instant(expires_at))
