"""What every reply of the web port needs for browsers."""

from collections.abc import Callable
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]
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
