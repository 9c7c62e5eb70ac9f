"""Users who sign in at an outside OpenID provider, such as Keycloak or Authentik."""

import itertools
import logging
import threading
import time
from functools import cache

import msgspec
from django.db import IntegrityError, transaction

from ister import config
from ister.accounts.addresses import DISCOVERY_PATH
from ister.accounts.config import SignInConfig
from ister.accounts.models import MAX_NAME_LENGTH, User
from ister.accounts.signatures import Claims, is_valid
from ister.logs import one_line
from ister.net.client import fetch

logger = logging.getLogger(__name__)
KEYS_FRESH_S = 600
KEYS_REST_S = 5  # The least time between downloads, however many tokens name unknown keys.
FETCH_TIMEOUT_S = 5
MAX_DOCUMENT_BYTES = 1024 * 1024
CLOCK_SKEW_S = 30
MAX_EXPIRED_S = 24 * 3600  # As long as a stream token that was made with it.
MAX_SUBJECT_LENGTH = 255


class _Discovery(msgspec.Struct):
    issuer: str
    jwks_uri: str


class _KeySet(msgspec.Struct):
    keys: list[Claims]


def fetch_keys(issuer: str) -> dict[str, str]:
    """Return the issuer's signing keys by their ids, or raise OSError."""
    limits: Claims = {"max_bytes": MAX_DOCUMENT_BYTES, "timeout_s": FETCH_TIMEOUT_S}
    try:
        reply = fetch(issuer + DISCOVERY_PATH, **limits)
        discovery = msgspec.json.decode(reply.body, type=_Discovery)
        if discovery.issuer.rstrip("/") != issuer:
            raise OSError(f"it calls itself {discovery.issuer}")
        body = fetch(discovery.jwks_uri, public_only=reply.public, **limits).body
        keys = msgspec.json.decode(body, type=_KeySet).keys
    except (msgspec.DecodeError, UnicodeError) as error:
        raise OSError(f"it does not answer as an OpenID provider ({error})") from error
    signing = (key for key in keys if key.get("use", "sig") == "sig")
    return {str(key.get("kid")): msgspec.json.encode(key).decode() for key in signing}


class _Keyring:
    """Caches an issuer's keys. While the issuer is down, the last ones stay in use."""

    def __init__(self, issuer: str) -> None:
        self._issuer = issuer
        self._keys: dict[str, str] = {}
        self._fresh_until = self._rest_until = 0.0
        self._fetching = threading.Lock()

    def candidates(self, key_id: object) -> list[str]:
        is_known = bool(self._named(key_id))
        is_due = not is_known or time.monotonic() > self._fresh_until
        if is_due and self._fetching.acquire(blocking=not is_known):
            try:
                self._refresh()
            finally:
                self._fetching.release()
        return self._named(key_id)

    def _named(self, key_id: object) -> list[str]:
        return [key for name, key in self._keys.items() if key_id in (name, None)]

    def _refresh(self) -> None:
        if time.monotonic() < self._rest_until:
            return
        try:
            self._keys = fetch_keys(self._issuer)
        except OSError as error:
            logger.warning("Cannot read the keys of %s: %s", self._issuer, one_line(str(error)))
        self._rest_until = time.monotonic() + KEYS_REST_S
        self._fresh_until = time.monotonic() + KEYS_FRESH_S


keyring_of = cache(_Keyring)


def user_of_outside_token(issuer: str, token: str, header: Claims, claims: Claims) -> User | None:
    keys = keyring_of(issuer).candidates(header.get("kid"))
    if not any(is_valid(token, claims, key, leeway_s=CLOCK_SKEW_S) for key in keys):
        return None
    settings = config.read(SignInConfig)
    subject, roles = _text(claims.get("sub")), _listed(claims, settings.oidc_roles_claim)
    clients = [name for claim in ("aud", "azp", "client_id") for name in _listed(claims, claim)]
    if not 0 < len(subject) <= MAX_SUBJECT_LENGTH or subject != claims["sub"]:
        fault = "has no usable sub"
    elif settings.oidc_client_id not in clients:
        fault = f"is not for the client {settings.oidc_client_id}"
    elif "user" not in roles and "admin" not in roles:
        fault = f'has neither "user" nor "admin" in its claim {settings.oidc_roles_claim}'
    else:
        user = _account(f"{issuer} {subject}", claims, is_admin="admin" in roles)
        return user if user.is_active else None
    logger.warning("A token of %s is refused: it %s.", issuer, fault)
    return None


def user_of_expired_token(issuer: str, claims: Claims) -> User | None:
    """Return the user of a token that was checked while in force. Its roles no longer count."""
    if time.time() > claims["exp"] + MAX_EXPIRED_S:
        return None
    return User.objects.filter(outside_identity=f"{issuer} {claims['sub']}", is_active=True).first()


def _account(identity: str, claims: Claims, *, is_admin: bool) -> User:
    """Find or create the account by issuer and subject, since anybody can claim a name."""
    current = {"is_admin": is_admin, "email": _text(claims.get("email")) or None}
    known = User.objects.filter(outside_identity=identity)
    attempts = itertools.count(1)
    while (user := known.first()) is None:
        name = _name(claims, next(attempts))
        user = User(name=name, folded_name=User.fold(name), outside_identity=identity, **current)
        user.set_unusable_password()
        try:
            with transaction.atomic():
                user.save()
        except IntegrityError:
            continue
    if any(getattr(user, field) != value for field, value in current.items()):
        known.update(**current)
        user.refresh_from_db()
    return user


def _name(claims: Claims, attempt: int) -> str:
    given = (_text(claims.get(claim)).strip() for claim in ("name", "preferred_username", "sub"))
    name = User.normalize_username(next(filter(None, given), "user"))
    suffix = f" ({attempt})" if attempt > 1 else ""
    return name[: MAX_NAME_LENGTH - len(suffix)] + suffix


def _text(value: object) -> str:
    return "".join(filter(str.isprintable, value)) if isinstance(value, str) else ""


def _listed(claims: Claims, path: str) -> list[object]:
    """Return a claim as a list. Dots lead inside one, as in `realm_access.roles`."""
    value: object = claims
    for name in [path] if path in claims else path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, list) else [value]
