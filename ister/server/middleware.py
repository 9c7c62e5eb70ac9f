"""What every reply of the web port needs, whichever view made it."""

import logging
from collections.abc import Callable
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from ister.accounts.authentication import session_user
from ister.db.work_limit import WorkLimitError, check_work
from ister.logs import is_database_outage
from ister.net.responses import problem

logger = logging.getLogger(__name__)
Handler = Callable[[HttpRequest], HttpResponse]
_FORMS = ("multipart/form-data", "application/x-www-form-urlencoded")
_OUTAGE_RETRY_S = 5
_PREFLIGHT_KEPT_S = 7200
_EXPOSED = "Content-Range, Accept-Ranges, Content-Length, ETag, Retry-After"


def cross_origin(get_response: Handler) -> Handler:
    """Let a web player on any site call with a token. With "*", browsers leave cookies out."""

    def answer(request: HttpRequest) -> HttpResponse:
        if request.method == "OPTIONS" and "HTTP_ACCESS_CONTROL_REQUEST_METHOD" in request.META:
            allowed = {
                "Access-Control-Allow-Methods": "GET, HEAD, POST",
                "Access-Control-Allow-Headers": request.META.get(
                    "HTTP_ACCESS_CONTROL_REQUEST_HEADERS", "Authorization"
                ),
                "Access-Control-Allow-Private-Network": "true",
                "Access-Control-Max-Age": str(_PREFLIGHT_KEPT_S),
            }
            response = HttpResponse(status=HTTPStatus.NO_CONTENT, headers=allowed)
        else:
            response = get_response(request)
        response["Access-Control-Allow-Origin"] = "*"
        response["Access-Control-Expose-Headers"] = _EXPOSED
        return response

    return answer


def secure_cookies(get_response: Handler) -> Handler:
    """No setting can say this: one server is reached by HTTPS from outside and HTTP at home."""

    def answer(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if request.is_secure():
            for cookie in response.cookies.values():
                cookie["secure"] = True
        return response

    return answer


def sign_in_before_forms(get_response: Handler) -> Handler:
    """Look at the session before the CSRF check reads a form, which may be a large one."""

    def answer(request: HttpRequest) -> HttpResponse:
        if request.method == "POST" and request.content_type in _FORMS:
            session_user(request)
        return get_response(request)

    return answer


class DatabaseOutages(MiddlewareMixin):
    """Tell a program to come back, where Django would send it the error page for people."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        try:
            check_work()
        except WorkLimitError as refusal:
            return problem(refusal.http_status, str(refusal))
        if not is_database_outage(error) or "text/html" in request.headers.get("Accept", ""):
            return None
        logger.warning("The database failed: %s", error)
        response = problem(HTTPStatus.SERVICE_UNAVAILABLE, "The database failed. Try again soon.")
        response["Retry-After"] = _OUTAGE_RETRY_S
        return response
