"""django-oauth-toolkit's rules, fitted to the one client: the Ister player."""

import time
from datetime import timedelta
from hashlib import sha256
from typing import Any
from urllib.parse import urlencode
from uuid import uuid4

from django.db import transaction
from django.db.models import Q
from django.http import QueryDict
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application, RefreshToken
from oauth2_provider.oauth2_validators import OAuth2Validator
from oauth2_provider.settings import oauth2_settings
from oauthlib.common import Request, generate_token
from oauthlib.oauth2 import InvalidGrantError, InvalidRequestFatalError
from oauthlib.openid import Server

from ister.accounts.provider.access_tokens import (
    ALGORITHM,
    CLIENT_ID,
    claims_about,
    private_key_pem,
    sign_access_token,
)
from ister.accounts.provider.redirects import APP_REDIRECT, receiver_of
from ister.accounts.signatures import Claims

DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
GRANT_TYPES = ("authorization_code", "refresh_token", DEVICE_GRANT)
FORM_HEADERS = {"Content-Type": "application/x-www-form-urlencoded"}
# A player that wakes up refreshes twice at once, and signs its user out if one is refused.
REPLACED_TOKEN_LASTS = timedelta(minutes=1)
MAX_PARAMETER_LENGTH = 4096
_COLUMN_LENGTHS = {"nonce": 255, "code_challenge": 128}
_PARAMETERS = frozenset(
    {"client_id", "scope", "redirect_uri", "response_type", "response_mode", "state", "nonce"}
    | {"prompt", "code_challenge", "code_challenge_method", "grant_type", "code", "code_verifier"}
    | {"refresh_token", "device_code", "token", "token_type_hint"}
)


class Rules(OAuth2Validator):
    """Validates one request. Make a new instance for each."""

    oidc_claim_scope = None  # The player asks for "openid" alone, and needs every claim.

    def __init__(self, issuer: str) -> None:
        super().__init__()
        self._issuer = issuer
        self._sign_in = uuid4()
        oauth2_settings.OIDC_RSA_PRIVATE_KEY = private_key_pem()
        player = {
            "name": "Ister player",
            "client_type": Application.CLIENT_PUBLIC,
            "authorization_grant_type": Application.GRANT_AUTHORIZATION_CODE,
            "redirect_uris": APP_REDIRECT,
            "algorithm": ALGORITHM,
            "hash_client_secret": False,
        }
        Application.objects.get_or_create(client_id=CLIENT_ID, defaults=player)

    def server(self) -> Server:
        lifetime_s = oauth2_settings.ACCESS_TOKEN_EXPIRE_SECONDS
        return Server(self, lifetime_s, self._access_token, lambda _: generate_token(40))

    def validate_redirect_uri(self, client_id: str, redirect_uri: str, *_: Any, **__: Any) -> bool:
        return receiver_of(redirect_uri) is not None

    def validate_grant_type(self, client_id: str, grant_type: str, *_: Any, **__: Any) -> bool:
        return grant_type in GRANT_TYPES

    def validate_silent_login(self, request: Request) -> bool:
        return False

    def get_oidc_issuer_endpoint(self, request: Request) -> str:
        return self._issuer

    def get_additional_claims(self, request: Request) -> Claims:
        return claims_about(request.user)

    @transaction.atomic
    def save_bearer_token(self, token: Claims, request: Request, *args: Any, **named: Any) -> None:
        if request.grant_type == DEVICE_GRANT:
            # The toolkit would let a device code be used again, and give no ID token for it.
            if not request.device_grant.delete()[0]:
                raise InvalidGrantError(request=request)
            first_claims = {"aud": CLIENT_ID, "iat": int(time.time())}
            token["id_token"] = self.finalize_id_token(first_claims, token, None, request)
        if replaced := getattr(request, "refresh_token_instance", None):
            _expire_soon(replaced, request)
            request.refresh_token_instance = None  # The toolkit would revoke it at once.
        super().save_bearer_token(token, request, *args, **named)
        saved = RefreshToken.objects.filter(token_checksum=_checksum(token["refresh_token"]))
        saved.update(token_family=self._sign_in)

    def revoke_token(self, token: str, *_: Any, **__: Any) -> None:
        """End the whole sign-in, which may have more than one refresh token."""
        checksum = _checksum(token)
        named = Q(token_checksum=checksum) | Q(access_token__token_checksum=checksum)
        for family in RefreshToken.objects.filter(named).values_list("token_family", flat=True):
            RefreshToken.revoke_family(family)

    def _access_token(self, request: Request) -> str:
        if not request.user.is_active:
            raise InvalidGrantError("The account is disabled.", request=request)
        if earlier := getattr(request, "refresh_token_instance", None):
            self._sign_in = earlier.token_family
        scope = " ".join(request.scopes)
        return sign_access_token(
            request.user, self._sign_in, self._issuer, scope, request.expires_in
        )


def _checksum(token: str) -> str:
    return sha256(token.encode()).hexdigest()


def _expire_soon(replaced: RefreshToken, request: Request) -> None:
    """Cut a refresh token's life short. The toolkit's grace period needs unhashed tokens."""
    if not RefreshToken.objects.select_for_update().filter(pk=replaced.pk, revoked=None):
        raise InvalidGrantError(request=request)
    # A refresh token's life counts from the expiry that is stored for its access token.
    lifetime = timedelta(seconds=oauth2_settings.REFRESH_TOKEN_EXPIRE_SECONDS)
    expires = timezone.now() + REPLACED_TOKEN_LASTS - lifetime
    paired = AccessToken.objects.filter(pk=replaced.access_token_id, expires__gt=expires)
    paired.update(expires=expires)


def known_parameters(given: QueryDict) -> str:
    """Return the parameters that this provider knows, URL-encoded. OAuth ignores others."""
    pairs = [(name, text) for name in given if name in _PARAMETERS for text in given.getlist(name)]
    for name, text in pairs:
        limit = _COLUMN_LENGTHS.get(name, MAX_PARAMETER_LENGTH)
        if len(text) > limit or not text.isprintable():
            raise InvalidRequestFatalError(f"{name} must be at most {limit} printable characters.")
    return urlencode(pairs)
