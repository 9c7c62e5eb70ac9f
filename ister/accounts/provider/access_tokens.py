"""The provider's signing key, and the access tokens that it signs.

A token holds the id of its sign-in, which is a family of refresh tokens. So it stays valid after a
refresh, for requests under way, and becomes invalid as soon as the sign-in is revoked.
"""

import secrets
import time
from functools import lru_cache
from pathlib import Path
from uuid import UUID

from django.db import connection
from django.db.models import QuerySet
from jwcrypto import jwk, jwt
from oauth2_provider.models import AccessToken, DeviceGrant, Grant, RefreshToken
from oauth2_provider.settings import oauth2_settings
from oauth2_provider.utils import jwk_from_pem

from ister import config
from ister.accounts.models import User
from ister.accounts.signatures import Claims, is_valid
from ister.catalog.shared_values import shared_value
from ister.datafolder import kept_value

CLIENT_ID = "ister"
ALGORITHM = "RS256"
KEY_BITS = 2048


def private_key_pem() -> str:
    return _key_in(config.data_dir())


def public_jwk() -> str:
    return _public_half(private_key_pem())


def claims_about(user: User) -> Claims:
    roles = ["user", "admin"] if user.is_admin else ["user"]
    about = {"name": user.name, "preferred_username": user.name, "email": user.email or ""}
    return {"sub": str(user.pk), "roles": roles, **about}


def sign_access_token(user: User, sign_in: UUID, issuer: str, scope: str, lifetime_s: int) -> str:
    now, key = int(time.time()), jwk_from_pem(private_key_pem())
    claims = claims_about(user) | {"iss": issuer, "aud": CLIENT_ID, "scope": scope}
    claims |= {"iat": now, "exp": now + lifetime_s, "jti": secrets.token_urlsafe(12)}
    header = {"typ": "JWT", "alg": ALGORITHM, "kid": key.thumbprint()}
    token = jwt.JWT(header, claims | {"sid": str(sign_in)})
    token.make_signed_token(key)
    return token.serialize()


def user_of_access_token(token: str, claims: Claims, *, may_be_expired: bool) -> User | None:
    """Return a valid token's user. Its issuer is not checked, as a server has many addresses."""
    leeway_s = oauth2_settings.REFRESH_TOKEN_EXPIRE_SECONDS if may_be_expired else 0
    if "sid" not in claims or not is_valid(token, claims, public_jwk(), leeway_s=leeway_s):
        return None
    if user := next(iter(users_of_sign_in(claims["sid"])), None):
        user.credential = ("player", claims["sid"])
    return user


def users_of_sign_in(sign_in: str) -> QuerySet[User]:
    """Return the sign-in's user, once for each live refresh token."""
    return User.objects.filter(
        is_active=True,
        oauth2_provider_refreshtoken__token_family=sign_in,
        oauth2_provider_refreshtoken__access_token__isnull=False,
    )


def end_sign_ins(user: User) -> None:
    """Sign the user out of every player."""
    for model in (Grant, DeviceGrant, RefreshToken, AccessToken):
        model.objects.filter(user=user).delete()


@lru_cache(maxsize=1)
def _key_in(data_dir: Path) -> str:
    def kept() -> str:
        return kept_value("signing_key.pem", _new_key)

    return shared_value("signing_key", kept) if connection.vendor == "postgresql" else kept()


def _new_key() -> str:
    key = jwk.JWK.generate(kty="RSA", size=KEY_BITS)
    return key.export_to_pem(private_key=True, password=None).decode()


@lru_cache(maxsize=1)
def _public_half(pem: str) -> str:
    key = jwk_from_pem(pem)
    described = {"kid": key.thumbprint(), "use": "sig", "alg": ALGORITHM}
    return jwk.JWK(**key.export_public(as_dict=True) | described).export_public()
