"""The pages on which a user lets a player in."""

from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from oauthlib.oauth2 import AccessDeniedError, FatalClientError, InvalidRequestError, OAuth2Error

from ister.accounts import login
from ister.accounts.addresses import base_url
from ister.accounts.authentication import session_user
from ister.accounts.provider import device_codes
from ister.accounts.provider.redirects import receiver_of
from ister.accounts.provider.rules import Rules, known_parameters
from ister.accounts.throttle import ThrottledError, failed_logins


@login.page_methods
def authorize(request: HttpRequest) -> HttpResponse:
    try:
        return _authorize(request)
    except OAuth2Error as error:
        if not isinstance(error, FatalClientError) and receiver_of(error.redirect_uri or ""):
            return _back_to_player(error.in_uri(error.redirect_uri))
        reason = error.description or error.error
        return login.page(request, "refused", HTTPStatus.BAD_REQUEST, error=reason)


def _authorize(request: HttpRequest) -> HttpResponse:
    server, uri = Rules(base_url(request)).server(), f"/?{known_parameters(request.GET)}"
    scopes, asked = server.validate_authorization_request(uri)
    receiver = receiver_of(asked["redirect_uri"])
    flow = (asked["response_type"], asked.get("code_challenge_method"))
    if receiver is None or flow != ("code", "S256"):
        raise InvalidRequestError("Use the code flow with PKCE S256.", request=asked["request"])
    if (user := session_user(request)) is None:
        return login.redirect_to_login(request)
    if request.method != "POST":
        is_fresh = login.has_just_signed_in(request)
        if not is_fresh and ("login" in asked.get("prompt", ()) or "max_age" in request.GET):
            return login.redirect_to_login(request)
        # Ask for consent: any site can claim to be the web player, and any program can open a
        # browser that is still signed in.
        if receiver.site or not is_fresh:
            other = login.login_url(request)
            return login.page(request, "authorize", site=receiver.site, other_account_url=other)
    if "deny" in request.POST:
        raise AccessDeniedError(request=asked["request"])
    headers, _, _ = server.create_authorization_response(
        uri, scopes=scopes, credentials={"user": user}
    )
    return _back_to_player(headers["Location"])


def _back_to_player(location: str) -> HttpResponse:
    """Redirect to the player. HttpResponseRedirect would refuse the app's URL scheme."""
    headers = login.PAGE_HEADERS | {"Location": location}
    return HttpResponse(status=HTTPStatus.FOUND, headers=headers)


@login.page_methods
def device(request: HttpRequest) -> HttpResponse:
    if (user := session_user(request)) is None:
        return login.redirect_to_login(request)
    if request.method != "POST":
        return login.page(request, "device", user_code=request.GET.get("user_code", ""))
    typed, allow = request.POST.get("user_code", ""), "deny" not in request.POST
    try:
        failed_logins.count(request)
    except ThrottledError as error:
        return login.throttled_page(request, "device", error, user_code=typed)
    if not device_codes.decide(typed, user, allow=allow):
        fault = "No device is waiting with this code. Check it, or let the device show a new one."
        return login.page(request, "device", user_code=typed, error=fault)
    failed_logins.forgive(request)
    return login.page(request, "device_done", allowed=allow)
