"""Who sent a request."""

from django.http import HttpRequest

from ister.accounts.models import User
from ister.accounts.tokens import user_of_api_token, user_of_stream_token

STREAM_TOKEN_COOKIE = "IsterStreamToken"


def user_of_authorization(header: str) -> User | None:
    scheme, _, token = header.strip().partition(" ")
    return user_of_api_token(token.strip()) if scheme.lower() == "bearer" else None


def bearer_user(request: HttpRequest) -> User | None:
    return user_of_authorization(request.META.get("HTTP_AUTHORIZATION", ""))


def session_user(request: HttpRequest) -> User | None:
    """A browser sends its cookie unasked, so a view that writes must also check for CSRF."""
    return request.user if isinstance(request.user, User) and request.user.is_active else None


def media_user(request: HttpRequest) -> User | None:
    """For routes that players give to a decoder, which cannot set a header."""
    if "HTTP_AUTHORIZATION" in request.META:
        return bearer_user(request)
    if token := request.GET.get("token") or request.COOKIES.get(STREAM_TOKEN_COOKIE):
        return user_of_stream_token(token)
    return session_user(request) if request.method in ("GET", "HEAD") else None
