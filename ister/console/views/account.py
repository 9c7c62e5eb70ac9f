"""A user's own password, tokens and colours."""

from django import forms
from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts import users
from ister.accounts.models import ApiToken, User
from ister.accounts.throttle import failed_logins
from ister.accounts.tokens import create_api_token
from ister.console.forms import RepeatedPasswordForm, new_password, secret
from ister.console.pages import done, errors_on, one_of, page, show
from ister.console.templatetags.console import THEME_COOKIE, THEMES
from ister.errors import IsterError

YEAR_S = 365 * 24 * 3600


class PasswordForm(RepeatedPasswordForm):
    current = secret("Current password", "current-password")
    password = new_password("New password")
    field_order = ["current"]


class TokenForm(forms.Form):
    label = forms.CharField(label="What is it for?", max_length=100)


@page("GET", "POST", admin=False)
def account(request: HttpRequest, user: User) -> HttpResponse:
    password_form = PasswordForm(request.POST if "current" in request.POST else None)
    token_form = TokenForm(request.POST if "label" in request.POST else None)
    if password_form.is_valid():
        with errors_on(password_form, "current"):
            failed_logins.count(request)
            if not user.check_password(password_form.cleaned_data["current"]):
                raise IsterError("That is not your current password.")
            failed_logins.forgive(request)
            users.set_password(user, password_form.cleaned_data["password"])
            update_session_auth_hash(request, user)
            return done(
                request, "Changed. Your other browsers and players are signed out.", "account"
            )
    token = None
    if token_form.is_valid():  # Shown in this reply alone, so that it is stored nowhere.
        token, token_form = create_api_token(user, token_form.cleaned_data["label"]), TokenForm()
    response = show(
        request,
        "account",
        password_form=password_form,
        token_form=token_form,
        new_token=token,
        tokens=user.api_tokens.order_by("pk"),
    )
    response["Cache-Control"] = "no-store"
    return response


@page("POST", admin=False)
def revoke(request: HttpRequest, user: User, token_id: str) -> HttpResponse:
    tokens = ApiToken.objects.all() if user.is_admin else user.api_tokens.all()
    one_of(tokens, token_id, "token").delete()
    return done(request, "The token no longer works.")


@page("POST", admin=False)
def choose_theme(request: HttpRequest, user: User) -> HttpResponse:
    response, chosen = done(request, "", "account"), request.POST.get("theme", "")
    response.set_cookie(THEME_COOKIE, chosen if chosen in THEMES else "", YEAR_S, samesite="Lax")
    return response


urlpatterns = [
    path("account", account, name="account"),
    path("account/theme", choose_theme, name="theme"),
    path("tokens/<token_id>/revoke", revoke, name="revoke-token"),
]
