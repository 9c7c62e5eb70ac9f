"""Who sees which library. Every `Scope` of a user is made from this."""

from django.db.models import Q, QuerySet

from ister.accounts.models import User
from ister.catalog.models import File, Library, LibraryGrant
from ister.catalog.queries.items import parse_id
from ister.catalog.queries.scope import Scope
from ister.errors import NotFoundError


def visible_libraries(user: User) -> QuerySet[Library]:
    if user.is_admin:
        return Library.objects.all()
    granted = LibraryGrant.objects.filter(user=user).values("library_id")
    return Library.objects.filter(Q(visible_to_all=True) | Q(pk__in=granted))


def scope_of(user: User) -> Scope:
    """Return what the user sees now. It takes a query, so ask once and pass the scope on."""
    return Scope.of(visible_libraries(user).only("revision"))


def visible_file(user: User, file_id: object) -> File:
    try:
        return scope_of(user).files().select_related("directory").get(pk=parse_id(file_id))
    except File.DoesNotExist:
        raise NotFoundError("No such file.") from None
