"""Bearer tokens for the API, and the weaker stream tokens that travel in URLs."""

import secrets
from datetime import datetime, timedelta
from hashlib import sha256

from django.core import signing
from django.utils import timezone

from ister.accounts.models import ApiToken, User

API_TOKEN_PREFIX = "ister_"
STREAM_TOKEN_LIFETIME = timedelta(hours=24)
_STREAM_SALT = "ister.stream-token.2"


def create_api_token(user: User, label: str = "") -> str:
    token = API_TOKEN_PREFIX + secrets.token_urlsafe(32)
    ApiToken.objects.create(user=user, digest=_digest(token), label=label)
    return token


def user_of_api_token(token: str) -> User | None:
    try:
        return User.objects.get(api_tokens__digest=_digest(token), is_active=True)
    except User.DoesNotExist:
        return None


def create_stream_token(user: User) -> tuple[str, datetime]:
    """Return the token and when it expires."""
    token = signing.dumps([user.pk, _password_stamp(user)], salt=_STREAM_SALT)
    return token, timezone.now() + STREAM_TOKEN_LIFETIME


def user_of_stream_token(token: str) -> User | None:
    try:
        user_id, stamp = signing.loads(token, salt=_STREAM_SALT, max_age=STREAM_TOKEN_LIFETIME)
        user = User.objects.get(pk=user_id, is_active=True)
    except (signing.BadSignature, UnicodeError, User.DoesNotExist):
        return None
    return user if stamp == _password_stamp(user) else None


def _password_stamp(user: User) -> str:
    """Return a value that ends old tokens when the password changes or the id is reused."""
    return user.get_session_auth_hash()[:12]


def _digest(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()
