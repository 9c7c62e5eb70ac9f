"""The routes of OpenSubsonic: signing in, finding the endpoint, and the protocol's errors."""

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from ister.accounts import app_passwords
from ister.accounts.models import User
from ister.db.work_limit import WorkLimitError, check_work
from ister.errors import ForbiddenError, NotFoundError
from ister.rest import refusal_of
from ister.subsonic import (  # noqa: F401  (They register their endpoints.)
    browsing,
    files,
    folders,
    lists,
    personal,
    playlists,
    podcasts,
    radio,
    system,
)
from ister.subsonic.calls import ENDPOINTS, Call, Code, ProtocolError
from ister.subsonic.replies import failure, success

_PUBLIC = "getOpenSubsonicExtensions"


@csrf_exempt  # No cookie counts here.
@require_http_methods(["GET", "HEAD", "POST"])
def answer(request: HttpRequest, name: str) -> HttpResponse:
    call, name = Call(request), name.removesuffix(".view")
    try:
        call.read_form()
        if name not in ENDPOINTS:
            response = failure(call, Code.NOT_FOUND, "There is no such endpoint.")
            response.status_code = 404
            return response
        if name != _PUBLIC:
            call.user = _sign_in(call)
        result = ENDPOINTS[name](call)
    except Exception as error:
        if (refusal := _refusal(error)) is None:
            raise
        return failure(call, *refusal)
    return result if isinstance(result, HttpResponse) else success(call, result or {})


def _sign_in(call: Call) -> User:
    if key := call.text("apiKey"):
        if any(map(call.text, "upts")):
            raise ProtocolError(Code.CONFLICTING_CREDENTIALS, "Send apiKey without u, p, t or s.")
        if user := app_passwords.user_of_api_key(call.request, key):
            return user
        raise ProtocolError(Code.WRONG_API_KEY, "The API key must be one of your app passwords.")
    name = call.required("u")
    if token := call.text("t"):
        user = app_passwords.user_of_salted_token(call.request, name, token, call.required("s"))
    else:
        user = app_passwords.user_of_password(call.request, name, _plain(call.required("p")))
    if user is None:
        raise ProtocolError(Code.WRONG_CREDENTIALS, app_passwords.HOW_TO_SIGN_IN)
    return user


def _plain(password: str) -> str:
    try:
        return bytes.fromhex(password[4:]).decode() if password.startswith("enc:") else password
    except ValueError:
        return password


def _refusal(error: Exception) -> tuple[Code, str] | None:
    """Return the protocol's code and a message, or None for a bug or an outage of the database."""
    try:
        check_work()
    except WorkLimitError as limit:
        error = limit
    match refusal := refusal_of(error):
        case None:
            return None
        case ProtocolError():
            return refusal.code, str(refusal)
        case NotFoundError():
            return Code.NOT_FOUND, str(refusal)
        case ForbiddenError():
            return Code.FORBIDDEN, str(refusal)
    return Code.GENERIC, str(refusal)


urlpatterns = [path("rest/<name>", answer), path("rest/radio/<ticket>", radio.listen)]
