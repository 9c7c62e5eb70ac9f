"""The pages that start and end a browser's session."""

import logging
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from django.contrib import auth
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import get_script_prefix, reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods

from ister.accounts.authentication import session_user
from ister.accounts.models import User
from ister.accounts.throttle import ThrottledError, failed_logins

logger = logging.getLogger(__name__)
_SIGNED_IN_FOR = "signed_in_for"
PAGE_HEADERS = {
    # No form-action: browsers apply it to the redirect back to a player too.
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Frame-Options": "DENY",
    "Cache-Control": "no-store",
    # The web player opens these pages in a pop-up, and needs its handle on that window.
    "Cross-Origin-Opener-Policy": "unsafe-none",
}
page_methods = require_http_methods(["GET", "HEAD", "POST"])


def page(
    request: HttpRequest, name: str, status: int = HTTPStatus.OK, **context: object
) -> HttpResponse:
    response = render(request, f"accounts/{name}.html", context, status=status)
    for header, value in PAGE_HEADERS.items():
        response[header] = value
    return response


def throttled_page(
    request: HttpRequest, name: str, error: ThrottledError, **context: object
) -> HttpResponse:
    response = page(request, name, HTTPStatus.TOO_MANY_REQUESTS, error=error, **context)
    response["Retry-After"] = error.headers["Retry-After"]
    return response


def login_url(request: HttpRequest) -> str:
    """Return the address of the login page that leads back to this request."""
    return f"{reverse('login')}?{urlencode({'next': request.get_full_path()})}"


def redirect_to_login(request: HttpRequest) -> HttpResponse:
    return HttpResponseRedirect(login_url(request), headers=PAGE_HEADERS)


def has_just_signed_in(request: HttpRequest) -> bool:
    """Say whether the user has just signed in to reach this address. True only once."""
    return request.session.pop(_SIGNED_IN_FOR, None) == request.get_full_path()


@page_methods
def login(request: HttpRequest) -> HttpResponse:
    target = request.POST.get("next") or request.GET.get("next", "")
    if not (target.isprintable() and url_has_allowed_host_and_scheme(target, None)):
        target = ""
    name, password = request.POST.get("username", ""), request.POST.get("password", "")
    form: dict[str, Any] = {"username": name, "next": target, "has_users": User.objects.exists()}
    if request.method != "POST":
        return page(request, "login", **form)
    if not (name.strip() and password):
        missing = "password" if name.strip() else "name"
        return page(request, "login", error=f"Enter your {missing}.", **form)
    try:
        failed_logins.count(request)
    except ThrottledError as error:
        return throttled_page(request, "login", error, **form)
    user = _user_with(request, name, password)
    if user is None:
        # Without the name, which is often a password typed into the wrong field.
        logger.warning("A sign-in from %s failed", request.META.get("REMOTE_ADDR"))
        return page(request, "login", error="The name or the password is wrong.", **form)
    failed_logins.forgive(request)
    if not user.is_active:
        return page(request, "login", error="You are shut out. Ask an admin to let you in.", **form)
    request.session.clear_expired()
    auth.login(request, user)
    request.session[_SIGNED_IN_FOR] = target
    return HttpResponseRedirect(target or get_script_prefix(), headers=PAGE_HEADERS)


def _user_with(request: HttpRequest, name: str, password: str) -> User | None:
    """Return the user with this name and password, also one who is shut out."""
    if not name.isprintable():
        return None
    if shut_out := User.objects.filter(folded_name=User.fold(name), is_active=False).first():
        return shut_out if shut_out.check_password(password) else None
    return auth.authenticate(request, username=name, password=password)


@page_methods
def logout(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        auth.logout(request)
    elif session_user(request):
        return page(request, "logout")
    return HttpResponseRedirect(reverse("login"))
