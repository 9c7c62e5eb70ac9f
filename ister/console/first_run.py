"""The one-time link that makes the first admin."""

import secrets

from django.db import transaction
from django.utils.crypto import constant_time_compare

from ister.accounts.models import User
from ister.accounts.users import add_user
from ister.catalog.models import SharedValue
from ister.catalog.nodes import own_url
from ister.catalog.shared_values import shared_value
from ister.errors import NotFoundError

_NAME = "first_run_token"
_SPENT = (
    "This link is wrong or has been used. Sign in, or open the link that Ister printed at start."
)


def is_pending() -> bool:
    return not User.objects.filter(is_admin=True).exists()


def announce(base_url: str) -> None:
    """Print the link while there is no admin. Not as a log line, which a level could hide."""
    if not is_pending():
        SharedValue.objects.filter(name=_NAME).delete()
        return
    token = shared_value(_NAME, lambda: secrets.token_urlsafe(24))
    link = f"{own_url() or base_url}/setup/{token}"
    print(f"\nTo set Ister up, open this link. It works once.\n\n    {link}\n", flush=True)


def check(token: str) -> None:
    stored = SharedValue.objects.filter(name=_NAME).first()
    if stored is None or not constant_time_compare(token, stored.value) or not is_pending():
        raise NotFoundError(_SPENT)


@transaction.atomic
def make_first_admin(token: str, name: str, password: str) -> User:
    check(token)
    if not SharedValue.objects.filter(name=_NAME).delete()[0]:  # Only one request wins.
        raise NotFoundError(_SPENT)
    return add_user(name, password=password, is_admin=True)
