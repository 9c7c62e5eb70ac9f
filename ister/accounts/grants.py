"""Opening a library to everyone, or to chosen users."""

from ister.accounts.models import User
from ister.catalog.models import Library, LibraryGrant
from ister.catalog.queries.items import parse_id
from ister.errors import NotFoundError


def set_visible_to_all(library_id: object, *, visible: bool) -> None:
    """Open a library to everyone, or close it. Its grants stay, and apply while it is closed."""
    if not Library.objects.filter(pk=parse_id(library_id)).update(visible_to_all=visible):
        raise NotFoundError("No such library.")


def set_access(user_id: object, library_id: object, *, granted: bool) -> None:
    """Grant or withdraw access. Withdrawing hides the user's history there, and keeps it."""
    user = User.objects.filter(pk=parse_id(user_id)).first()
    library = Library.objects.filter(pk=parse_id(library_id)).first()
    if user is None or library is None:
        raise NotFoundError("No such library." if user else "No such user.")
    if granted:
        LibraryGrant.objects.get_or_create(user=user, library=library)
    else:
        LibraryGrant.objects.filter(user=user, library=library).delete()
