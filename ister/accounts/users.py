"""Making and finding users."""

from django.db import IntegrityError, transaction

from ister.accounts.models import MAX_NAME_LENGTH, User
from ister.errors import IsterError, NotFoundError


def add_user(name: str, *, password: str | None = None, is_admin: bool = False) -> User:
    """Without a password the user cannot sign in, but can be given a token."""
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
    """It also signs the user out of every browser and player, and ends their stream tokens."""
    from ister.accounts.provider.access_tokens import end_sign_ins

    _give_password(user, password)
    with transaction.atomic():
        user.save(update_fields=["password"])
        end_sign_ins(user)


def user_named(name: str) -> User:
    user = User.objects.filter(folded_name=User.fold(name)).first() if name.isprintable() else None
    if user is None:
        raise NotFoundError(f"No user is named {name!r}. Make one with `ister user add`.")
    return user


def _give_password(user: User, password: str | None) -> None:
    if password == "":
        raise IsterError("The password is empty. Give one.")
    user.set_password(password)
