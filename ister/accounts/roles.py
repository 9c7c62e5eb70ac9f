"""Making someone an admin, shutting them out, and removing them."""

from django.db import transaction

from ister.accounts.models import User
from ister.accounts.provider.access_tokens import end_sign_ins
from ister.errors import IsterError


@transaction.atomic
def set_standing(user: User, *, is_admin: bool, is_active: bool) -> None:
    if not (is_admin and is_active):
        _refuse_if_last_admin(user)
    user.is_admin, user.is_active = is_admin, is_active
    user.save(update_fields=["is_admin", "is_active"])
    if not is_active:
        end_sign_ins(user)


@transaction.atomic
def remove_user(user: User) -> None:
    """Their history, ratings, playlists and tokens go with them."""
    _refuse_if_last_admin(user)
    user.delete()


def _refuse_if_last_admin(user: User) -> None:
    # The lock keeps two admins from demoting each other at the same moment.
    admins = User.objects.select_for_update().filter(is_admin=True, is_active=True).order_by("pk")
    if list(admins) == [user]:
        raise IsterError(f"{user} is the only admin. Make someone else an admin first.")
