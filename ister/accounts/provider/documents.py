"""The public documents from which a player learns how to sign in."""

import msgspec
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe
from oauth2_provider.settings import oauth2_settings

from ister import config
from ister.accounts.addresses import base_url, discovery_url
from ister.accounts.provider.access_tokens import ALGORITHM, public_jwk
from ister.accounts.provider.rules import GRANT_TYPES


@require_safe
def server_card(request: HttpRequest) -> HttpResponse:
    """The player wants exactly three lines, none of them empty."""
    name = " ".join(config.read(config.CoreConfig).server_name.split()) or "Ister"
    lines = (name, discovery_url(request), base_url(request))
    return HttpResponse("\n".join(lines), "text/plain; charset=utf-8")


@require_safe
def discovery(request: HttpRequest) -> HttpResponse:
    issuer = base_url(request)
    return JsonResponse(
        {
            "issuer": issuer,
            "authorization_endpoint": f"{issuer}/oauth/authorize",
            "token_endpoint": f"{issuer}/oauth/token",
            "device_authorization_endpoint": f"{issuer}/oauth/device",
            "revocation_endpoint": f"{issuer}/oauth/revoke",
            "userinfo_endpoint": f"{issuer}/oauth/userinfo",
            "jwks_uri": f"{issuer}/oauth/jwks",
            "scopes_supported": list(oauth2_settings.SCOPES),
            "response_types_supported": ["code"],
            "grant_types_supported": GRANT_TYPES,
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": [ALGORITHM],
            "token_endpoint_auth_methods_supported": ["none"],
            "revocation_endpoint_auth_methods_supported": ["none"],
            "code_challenge_methods_supported": ["S256"],
            "claims_supported": ["sub", "name", "preferred_username", "email", "roles"],
            "request_uri_parameter_supported": False,
        }
    )


@require_safe
def key_set(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"keys": [msgspec.json.decode(public_jwk())]})
