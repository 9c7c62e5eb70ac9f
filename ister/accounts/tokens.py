"""Bearer tokens for the API, and the weaker stream tokens that travel in URLs."""

import secrets
from datetime import datetime, timedelta
from hashlib import sha256

from django.core import signing
from django.db.models import Exists, QuerySet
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
    for row in ApiToken.objects.select_related("user").filter(digest=_digest(token)):
        row.user.credential = ("token", str(row.pk))
        return row.user if row.user.is_active else None
    return None


def create_stream_token(user: User) -> tuple[str, datetime]:
    """Return the token and when it expires. It ends sooner if the user's `credential` does."""
    token = signing.dumps(
        [user.pk, _password_stamp(user), *(user.credential or ())], salt=_STREAM_SALT
    )
    return token, timezone.now() + STREAM_TOKEN_LIFETIME


def user_of_stream_token(token: str) -> User | None:
    try:
        user_id, stamp, *credential = signing.loads(
            token, salt=_STREAM_SALT, max_age=STREAM_TOKEN_LIFETIME
        )
        user = _holders(*credential).get(pk=user_id, is_active=True)
    except (signing.BadSignature, UnicodeError, User.DoesNotExist):
        return None
    return user if stamp == _password_stamp(user) else None


def _holders(kind: str = "", name: str = "") -> QuerySet[User]:
    """Return the users for whom a `Credential` still holds; without one, all."""
    # Commands with the lean settings import this module, and cannot load these.
    match kind:
        case "token":
            return User.objects.filter(api_tokens=int(name))
        case "player":
            from ister.accounts.provider.access_tokens import users_of_sign_in

            return users_of_sign_in(name).distinct()
        case "browser":
            from django.contrib.sessions.models import Session

            live = Session.objects.filter(pk__startswith=name, expire_date__gt=timezone.now())
            return User.objects.filter(Exists(live))
    return User.objects.all()


def _password_stamp(user: User) -> str:
    """Return a value that ends old tokens after a new password, a shut-out or a reused id."""
    return user.get_session_auth_hash()[:12]


def _digest(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()
