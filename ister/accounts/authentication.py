"""Who sent a request."""

import time

from django.http import HttpRequest

from ister.accounts.addresses import outside_issuer
from ister.accounts.models import User
from ister.accounts.tokens import API_TOKEN_PREFIX, user_of_api_token
from ister.db.work_limit import note_caller

# A stream token can be read, so it names its session by 12 of the key's 32 characters.
_SESSION_NAME_LENGTH = 12


def user_of_authorization(
    header: str, *, accepted_before: bool = False, to_write: bool = False
) -> User | None:
    """Return the user of a bearer token.

    A token of ours that was `accepted_before`, on a connection that is still open, lasts as long
    as its sign-in. We never hear that an outside issuer's was revoked, so past its expiry it
    reads for a day more, and writes nothing.
    """
    scheme, _, token = header.strip().partition(" ")
    if scheme.lower() != "bearer":
        return None
    token = token.strip()
    if token.startswith(API_TOKEN_PREFIX):
        return user_of_api_token(token)
    return _user_of_jwt(token, accepted_before, to_write)


def _user_of_jwt(token: str, accepted_before: bool, to_write: bool) -> User | None:
    # Commands with the lean settings import this module, and cannot load these.
    from ister.accounts.external_oidc import user_of_expired_token, user_of_outside_token
    from ister.accounts.provider.access_tokens import user_of_access_token
    from ister.accounts.signatures import unverified

    if (parts := unverified(token)) is None:
        return None
    header, claims = parts
    if (issuer := str(claims.get("iss")).rstrip("/")) == outside_issuer():
        if accepted_before and not to_write and time.time() >= claims["exp"]:
            return user_of_expired_token(issuer, claims)
        return user_of_outside_token(issuer, token, header, claims)
    return user_of_access_token(token, claims, may_be_expired=accepted_before)


def bearer_user(request: HttpRequest) -> User | None:
    return signed_in(user_of_authorization(request.META.get("HTTP_AUTHORIZATION", "")))


def session_user(request: HttpRequest) -> User | None:
    """Return the user of the session cookie. A view that writes must also check for CSRF."""
    user = request.user
    if not (isinstance(user, User) and user.is_active):
        return None
    user.credential = ("browser", (request.session.session_key or "")[:_SESSION_NAME_LENGTH])
    return signed_in(user)


def signed_in(user: User | None) -> User | None:
    """Return the user, and tell the HTTP front whose request this is."""
    if user is not None:
        note_caller(user.pk, is_admin=user.is_admin)
    return user
