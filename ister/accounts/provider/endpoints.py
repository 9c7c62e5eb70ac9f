"""What a player calls without a cookie or a page: discovery, tokens and user info."""

from collections.abc import Callable
from functools import wraps
from http import HTTPStatus

import msgspec
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from oauth2_provider.models import clear_expired
from oauth2_provider.settings import oauth2_settings
from oauthlib.oauth2 import DeviceApplicationServer, OAuth2Error, UnsupportedGrantTypeError

from ister import config
from ister.accounts.addresses import base_url, discovery_url
from ister.accounts.authentication import bearer_user
from ister.accounts.provider import device_codes
from ister.accounts.provider.access_tokens import ALGORITHM, CLIENT_ID, claims_about, public_jwk
from ister.accounts.provider.rules import FORM_HEADERS, GRANT_TYPES, Rules, known_parameters
from ister.accounts.throttle import Throttle, ThrottledError

View = Callable[[HttpRequest], HttpResponse]
_JSON = "application/json"
device_requests = Throttle("device codes", per_minute=30)


@require_safe
def server_card(request: HttpRequest) -> HttpResponse:
    """Answer with the name, the discovery URL and the base URL. The player needs all three."""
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


def _endpoint(view: View) -> View:
    @csrf_exempt
    @never_cache
    @require_POST
    @wraps(view)
    def answer(request: HttpRequest) -> HttpResponse:
        try:
            return view(request)
        except OAuth2Error as error:
            return HttpResponse(error.json, _JSON, error.status_code, headers=error.headers)
        except ThrottledError as error:
            body = {"error": "slow_down", "error_description": str(error)}
            return JsonResponse(body, status=HTTPStatus.TOO_MANY_REQUESTS, headers=error.headers)

    return answer


@_endpoint
def token(request: HttpRequest) -> HttpResponse:
    if request.POST.get("grant_type") not in GRANT_TYPES:
        raise UnsupportedGrantTypeError(f"grant_type must be one of {', '.join(GRANT_TYPES)}.")
    headers, body, status = Rules(base_url(request)).server().create_token_response(*_form(request))
    if status == HTTPStatus.OK:
        clear_expired()
    return HttpResponse(body, status=status, headers=headers)


@_endpoint
def revoke(request: HttpRequest) -> HttpResponse:
    server = Rules(base_url(request)).server()
    _, body, status = server.create_revocation_response(*_form(request))
    return HttpResponse(body or "{}", _JSON, status)


@_endpoint
def device_authorization(request: HttpRequest) -> HttpResponse:
    device_requests.count(request)
    issuer = base_url(request)
    server = DeviceApplicationServer(
        Rules(issuer),
        f"{issuer}/device",
        interval=device_codes.POLL_S,
        verification_uri_complete=lambda code: f"{issuer}/device?user_code={code}",
        user_code_generator=device_codes.new_user_code,
    )
    _, codes, _ = server.create_device_authorization_response(*_form(request))
    device_codes.remember(CLIENT_ID, codes["device_code"], codes["user_code"], codes.pop("scope"))
    return JsonResponse(codes | {"expires_in": device_codes.LIFETIME_S})


@csrf_exempt
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def userinfo(request: HttpRequest) -> HttpResponse:
    if (user := bearer_user(request)) is None:
        challenge = {"WWW-Authenticate": 'Bearer error="invalid_token"'}
        return JsonResponse({"error": "invalid_token"}, status=401, headers=challenge)
    return JsonResponse(claims_about(user))


def _form(request: HttpRequest) -> tuple[str, str, str, dict[str, str]]:
    """Return the request as oauthlib takes it. There is one client, so it need not be named."""
    given = request.POST.copy()
    given.setdefault("client_id", CLIENT_ID)
    return "/", "POST", known_parameters(given), FORM_HEADERS
