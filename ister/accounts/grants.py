"""Opening a library to everyone or to chosen users, and limiting a user."""

from collections.abc import Collection

from django.db import transaction

from ister.accounts.models import User
from ister.catalog.age_ratings import MAX_AGE
from ister.catalog.models import Library, LibraryGrant
from ister.catalog.queries.items import get_row, parse_id
from ister.errors import IsterError, NotFoundError


def set_visible_to_all(library_id: object, *, visible: bool) -> None:
    """Open a library to everyone, or close it. Its grants stay."""
    if not Library.objects.filter(pk=parse_id(library_id)).update(visible_to_all=visible):
        raise NotFoundError("No such library.")


def set_access(user_id: object, library_id: object, *, granted: bool) -> None:
    """Grant or withdraw access. Withdrawing hides the user's history there, and keeps it."""
    user = get_row(User.objects.all(), user_id, "No such user.")
    library = get_row(Library.objects.all(), library_id, "No such library.")
    if granted:
        LibraryGrant.objects.get_or_create(user=user, library=library)
    else:
        LibraryGrant.objects.filter(user=user, library=library).delete()


def set_only_granted(user: User, *, only_granted: bool) -> None:
    """Have the user see only what is granted to them, or every open library too."""
    if only_granted:
        _refuse_admin(user)
    user.only_granted = only_granted
    user.save(update_fields=["only_granted"])


@transaction.atomic
def limit_to(user: User, libraries: Collection[Library]) -> None:
    """Have the user see these libraries and no other, also none that is added later."""
    set_only_granted(user, only_granted=True)
    user.grants.exclude(library__in=libraries).delete()
    for library in libraries:
        LibraryGrant.objects.get_or_create(user=user, library=library)


def set_max_age(user: User, max_age: int | None) -> None:
    """Hide from the user what is rated above this age. None lifts the limit."""
    if max_age is not None:
        _refuse_admin(user)
        if not 0 <= max_age <= MAX_AGE:
            raise IsterError(f"An age limit must be from 0 to {MAX_AGE}.")
    user.max_age = max_age
    user.save(update_fields=["max_age"])


def _refuse_admin(user: User) -> None:
    if user.is_admin:
        raise IsterError("An admin sees everything. Only other users can be limited.")
