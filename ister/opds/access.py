"""Signing in with Basic and an app password."""

from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from rest_framework.authentication import BasicAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated
from rest_framework.permissions import BasePermission

from ister.accounts.app_passwords import HOW_TO_SIGN_IN, user_of_password
from ister.accounts.models import User
from ister.rest import View, route


class _AppPassword(BasicAuthentication):
    def authenticate_credentials(
        self, userid: str, password: str, request: Any = None
    ) -> tuple[User, None]:
        if (user := user_of_password(request, userid, password)) is None:
            raise AuthenticationFailed(HOW_TO_SIGN_IN)
        return user, None


class _IsSignedIn(BasePermission):
    def has_permission(self, request: Any, view: Any) -> bool:
        if not isinstance(request.user, User):
            raise NotAuthenticated(HOW_TO_SIGN_IN)
        return True


def app_route(view: View) -> View:
    """Make a view a route that only an app password opens."""
    guarded = route(authentication_classes=[_AppPassword], permission_classes=[_IsSignedIn])(view)

    @wraps(guarded)
    def answer(request: HttpRequest, **path: Any) -> HttpResponseBase:
        response = guarded(request, **path)
        if response.status_code == 401:
            response["WWW-Authenticate"] = 'Basic realm="Ister", charset="UTF-8"'
        return response

    return answer
