"""Who sees what. Every `Scope` of a user is made here."""

from collections.abc import Collection

from django.db.models import Q, QuerySet

from ister.accounts.models import User
from ister.catalog.kinds import FileRole, LibraryType
from ister.catalog.models import File, Library, LibraryGrant
from ister.catalog.queries.age_limit import scope_for_age
from ister.catalog.queries.items import get_row, parse_id
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import Stretch, find_media
from ister.errors import NotFoundError


def visible_libraries(user: User) -> QuerySet[Library]:
    """Return the user's libraries. An age limit hides part of one, so read them by `scope_of`."""
    if user.is_admin:
        return Library.objects.all()
    granted = Q(pk__in=LibraryGrant.objects.filter(user=user).values("library_id"))
    if user.only_granted:
        return Library.objects.filter(granted)
    is_open = Q(visible_to_all=True)
    if user.max_age is not None:
        is_open &= ~Q(type=LibraryType.FOLDER)  # Their files have no ratings.
    return Library.objects.filter(is_open | granted)


def scope_of(user: User, libraries: Collection[Library] | None = None) -> Scope:
    """Return what the user sees now, in all or in the given ones of their `visible_libraries`.

    Without them it takes a query, so ask once and pass the scope on.
    """
    if libraries is None:
        libraries = list(visible_libraries(user).only("revision", "type"))
    if user.is_admin or user.max_age is None:
        return Scope.of(libraries)
    return scope_for_age(libraries, user.max_age)


def visible_library(user: User, library_id: object) -> Library:
    return get_row(visible_libraries(user), library_id, "No such library.")


def visible_file(user: User, file_id: object) -> File:
    try:
        return scope_of(user).files().select_related("directory").get(pk=parse_id(file_id))
    except File.DoesNotExist:
        raise NotFoundError("No such file.") from None


def downloadable_media(user: User, media_id: object) -> tuple[File, Stretch | None]:
    """Like `find_media`, but only admins get a playlist file, whose URLs may hold credentials."""
    file, stretch = find_media(scope_of(user), media_id)
    if file.role == FileRole.PLAYLIST and not user.is_admin:
        raise NotFoundError("No such file.")
    return file, stretch
