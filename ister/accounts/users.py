"""Adding, finding, changing and removing users."""

from django.db import IntegrityError, transaction

from ister.accounts import app_passwords
from ister.accounts.models import MAX_NAME_LENGTH, User
from ister.errors import IsterError, NotFoundError


def add_user(name: str, *, password: str | None = None, is_admin: bool = False) -> User:
    """Create a user. One without a password cannot sign in, but can be given a token."""
    name = User.normalize_username(name).strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise IsterError(f"A user's name must be 1 to {MAX_NAME_LENGTH} printable characters.")
    user = User(name=name, folded_name=User.fold(name), is_admin=is_admin)
    _give_password(user, password)
    try:
        with transaction.atomic():
            user.save()
    except IntegrityError:
        raise IsterError(f"The user {name} exists already. Choose another name.") from None
    return user


def set_password(user: User, password: str) -> None:
    """Change the password, which also ends the user's sessions, sign-ins and stream tokens."""
    _give_password(user, password)
    with transaction.atomic():
        user.save(update_fields=["password"])
        _end_sign_ins(user)


def has_tokens(user: User) -> bool:
    return user.api_tokens.exists() or app_passwords.in_use().filter(user=user).exists()


def end_tokens(user: User) -> None:
    """Revoke all the user's API tokens and app passwords."""
    user.api_tokens.all().delete()
    app_passwords.revoke(user.app_passwords.all())


def user_named(name: str) -> User:
    user = User.objects.filter(folded_name=User.fold(name)).first() if name.isprintable() else None
    if user is None:
        raise NotFoundError(f"No user is named {name!r}. Make one with `ister user add`.")
    return user


@transaction.atomic
def set_role(user: User, *, is_admin: bool, is_active: bool) -> None:
    if not (is_admin and is_active):
        _refuse_if_last_admin(user)
    if not (user.is_active and is_active):
        # At least 1 on letting in, too: an earlier release did not count.
        user.times_shut_out = max(user.times_shut_out + user.is_active, 1)
    user.is_admin, user.is_active = is_admin, is_active
    user.save(update_fields=["is_admin", "is_active", "times_shut_out"])
    if not is_active:
        _end_sign_ins(user)


@transaction.atomic
def remove_user(user: User) -> None:
    """Delete the user, with their history, ratings, playlists and tokens."""
    _refuse_if_last_admin(user)
    user.delete()


def _refuse_if_last_admin(user: User) -> None:
    # The lock keeps two admins from demoting each other at the same moment.
    admins = User.objects.select_for_update().filter(is_admin=True, is_active=True).order_by("pk")
    if list(admins) == [user]:
        raise IsterError(f"{user} is the only admin. Make someone else an admin first.")


def _end_sign_ins(user: User) -> None:
    # Commands with the lean settings import this module, and cannot load the provider.
    from ister.accounts.provider.access_tokens import end_sign_ins

    end_sign_ins(user)


def _give_password(user: User, password: str | None) -> None:
    if password == "":
        raise IsterError("The password is empty. Give one.")
    user.set_password(password)
