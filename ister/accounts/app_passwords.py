"""Passwords for Subsonic and OPDS apps, which open nothing else.

Subsonic's token is a digest of the password and a salt, so the server must be able to read them.
They are encrypted under the secret key, which backups hold and all nodes share.

Each `user_of_` function returns None for a wrong secret, and may raise `ThrottledError`.
"""

import logging
import secrets
from functools import lru_cache
from hashlib import blake2b, md5

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from django.conf import settings
from django.core import signing
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from ister.accounts.authentication import signed_in
from ister.accounts.models import AppPassword, User
from ister.accounts.throttle import failed_app_logins
from ister.errors import IsterError

logger = logging.getLogger(__name__)
MAX_LABEL_LENGTH = 100
HOW_TO_SIGN_IN = (
    "Sign in with your name and an app password, which you can make on your account page."
)
_USED = "ister.app_password"  # In a request's META: the id of the one that signed it in.
_TICKET_SALT = "ister.app-ticket"
_LENGTH = 20  # 99 bits.
# Easy to type on an e-reader: one letter case, and nothing that looks like something else.
_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"


def create_app_password(user: User, label: str = "") -> str:
    if len(label) > MAX_LABEL_LENGTH or not label.isprintable():
        raise IsterError(f"A label must be at most {MAX_LABEL_LENGTH} printable characters.")
    password = "".join(secrets.choice(_ALPHABET) for _ in range(_LENGTH))
    AppPassword.objects.create(user=user, encrypted=_encrypted(password), label=label)
    return password


def in_use() -> QuerySet[AppPassword]:
    return AppPassword.objects.filter(revoked_at=None).order_by("pk")


def revoke(passwords: QuerySet[AppPassword]) -> None:
    """End these passwords. Their rows stay, to tell an app that retries one from a guesser."""
    passwords.filter(revoked_at=None).update(revoked_at=timezone.now())


def user_of_password(request: HttpRequest, name: str, password: str) -> User | None:
    found = _passwords_of(name).filter(encrypted=_encrypted(password))
    return _sign_in(request, next(iter(found), None), password)


def user_of_salted_token(request: HttpRequest, name: str, token: str, salt: str) -> User | None:
    """Sign in with Subsonic's token: the MD5 of the password and the salt, in hexadecimal."""

    def matches(row: AppPassword) -> bool:
        password = _decrypted(row.encrypted)
        return password is not None and constant_time_compare(
            md5(password + _bytes(salt), usedforsecurity=False).hexdigest(), _bytes(token.lower())
        )

    return _sign_in(request, next(filter(matches, _passwords_of(name)), None), token)


def user_of_api_key(request: HttpRequest, password: str) -> User | None:
    """Sign in with the password alone."""
    found = AppPassword.objects.select_related("user").filter(encrypted=_encrypted(password))
    return _sign_in(request, next(iter(found), None), password)


def ticket(request: HttpRequest, subject_id: int) -> str:
    """Return a secret that opens one thing for as long as the request's app password lasts."""
    return signing.Signer(salt=_TICKET_SALT).sign(f"{request.META[_USED]}.{subject_id}")


def holder_of_ticket(text: str) -> tuple[User, int] | None:
    """Return a ticket's user and the id of what it opens."""
    try:
        used, _, subject_id = signing.Signer(salt=_TICKET_SALT).unsign(text).partition(".")
    except signing.BadSignature:
        return None
    found = in_use().filter(pk=int(used), user__is_active=True).select_related("user").first()
    user = signed_in(found.user if found else None)
    return (user, int(subject_id)) if user else None


def _passwords_of(name: str) -> QuerySet[AppPassword]:
    rows = AppPassword.objects.select_related("user")
    return rows.filter(user__folded_name=User.fold(name)) if name.isprintable() else rows.none()


def _sign_in(request: HttpRequest, found: AppPassword | None, offered: str) -> User | None:
    if found is None:
        if failed_app_logins.count_once(request, blake2b(_bytes(offered)).digest()):
            logger.warning("An app's sign-in from %s failed", request.META.get("REMOTE_ADDR"))
        return None
    if found.revoked_at or not found.user.is_active:
        return None
    failed_app_logins.admit(request, found.encrypted)
    request.META[_USED] = found.pk
    return signed_in(found.user)


def _encrypted(password: str) -> str:
    """Encrypt a password. Equal ones give equal text, so a row is found by it."""
    # The prefix is there because the cipher refuses empty input.
    return _cipher(settings.SECRET_KEY).encrypt(b":" + _bytes(password), None).hex()


def _decrypted(encrypted: str) -> bytes | None:
    """Return the password, or None if it was made under another secret key."""
    try:
        return _cipher(settings.SECRET_KEY).decrypt(bytes.fromhex(encrypted), None)[1:]
    except InvalidTag:
        return None


@lru_cache(maxsize=1)
def _cipher(secret_key: str) -> AESSIV:
    return AESSIV(blake2b(secret_key.encode(), person=b"app password").digest())


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")
