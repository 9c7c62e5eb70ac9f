"""The short codes that a TV shows, and that its user approves on another device."""

import secrets
from datetime import timedelta

from django.utils import timezone
from oauth2_provider.models import DeviceGrant

from ister.accounts.models import User

LIFETIME_S = 600
POLL_S = 5
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # They spell no word, and none looks like a digit.
_LENGTH = 8


def new_user_code() -> str:
    return normalised("".join(secrets.choice(_LETTERS) for _ in range(_LENGTH)))


def normalised(typed: str) -> str:
    letters = "".join(filter(str.isalnum, typed.upper()))
    return f"{letters[: _LENGTH // 2]}-{letters[_LENGTH // 2 :]}"


def remember(client_id: str, device_code: str, user_code: str, scope: str) -> None:
    lifetime = timedelta(seconds=LIFETIME_S)
    # Expired codes are kept for a while, so that a polling device gets `expired_token`.
    DeviceGrant.objects.filter(expires__lt=timezone.now() - lifetime).delete()
    DeviceGrant.objects.create(
        client_id=client_id,
        device_code=device_code,
        user_code=user_code,
        scope=scope,
        expires=timezone.now() + lifetime,
    )


def decide(typed: str, user: User, *, allow: bool) -> bool:
    """Allow or deny the device that waits with this code, and return whether there is one."""
    status = DeviceGrant.AUTHORIZED if allow else DeviceGrant.DENIED
    waiting = DeviceGrant.objects.filter(
        user_code=normalised(typed),
        status=DeviceGrant.AUTHORIZATION_PENDING,
        expires__gt=timezone.now(),
    )
    return bool(waiting.update(user=user, status=status))
