"""A user's own password, app passwords, tokens and colours."""

from django import forms
from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts import app_passwords, users
from ister.accounts.addresses import base_url
from ister.accounts.models import ApiToken, AppPassword, User
from ister.accounts.throttle import failed_logins
from ister.accounts.tokens import create_api_token
from ister.console.forms import RepeatedPasswordForm, new_password, secret, switch
from ister.console.pages import done, errors_on, one_of, page, show
from ister.console.templatetags.console import THEME_COOKIE, THEMES
from ister.errors import IsterError

YEAR_S = 365 * 24 * 3600


class PasswordForm(RepeatedPasswordForm):
    current = secret("Current password", "current-password")
    password = new_password("New password")
    end_tokens = switch(
        "Also revoke my API tokens and app passwords", "Otherwise they keep working."
    )
    field_order = ["current"]


class TokenForm(forms.Form):
    label = forms.CharField(label="What is it for?", max_length=100)


class AppForm(forms.Form):
    app = forms.CharField(label="For which app?", max_length=app_passwords.MAX_LABEL_LENGTH)


@page("GET", "POST", admin=False)
def account(request: HttpRequest, user: User) -> HttpResponse:
    password_form = PasswordForm(request.POST if "current" in request.POST else None)
    token_form = TokenForm(request.POST if "label" in request.POST else None)
    app_form = AppForm(request.POST if "app" in request.POST else None)
    if password_form.is_valid():
        with errors_on(password_form, "current"):
            return _change_password(request, user, **password_form.cleaned_data)
    # A new secret is shown in this reply alone.
    token = app_password = None
    if token_form.is_valid():
        token, token_form = create_api_token(user, token_form.cleaned_data["label"]), TokenForm()
    if app_form.is_valid():
        with errors_on(app_form, "app"):
            app_password = app_passwords.create_app_password(user, app_form.cleaned_data["app"])
            app_form = AppForm()
    if not users.has_tokens(user):
        del password_form.fields["end_tokens"]
    response = show(
        request,
        "account",
        password_form=password_form,
        token_form=token_form,
        app_form=app_form,
        address=base_url(request),
        new_token=token,
        new_app_password=app_password,
        tokens=user.api_tokens.order_by("pk"),
        app_passwords=app_passwords.in_use().filter(user=user),
    )
    response.status_code = 201 if token or app_password else 200
    response["Cache-Control"] = "no-store"
    return response


def _change_password(
    request: HttpRequest, user: User, *, current: str, password: str, end_tokens: bool, **_: str
) -> HttpResponse:
    failed_logins.count(request)
    if not user.check_password(current):
        raise IsterError("That is not your current password.")
    failed_logins.forgive(request)
    users.set_password(user, password)
    update_session_auth_hash(request, user)
    notice = "Changed. Your other browsers and players are signed out."
    if end_tokens:
        users.end_tokens(user)
        notice += " Your API tokens and app passwords are revoked."
    return done(request, notice, "account")


@page("POST", admin=False)
def revoke(request: HttpRequest, user: User, token_id: str) -> HttpResponse:
    tokens = ApiToken.objects.all() if user.is_admin else user.api_tokens.all()
    one_of(tokens, token_id, "token").delete()
    return done(request, "The token no longer works.")


@page("POST", admin=False)
def revoke_app_password(request: HttpRequest, user: User, password_id: str) -> HttpResponse:
    rows = AppPassword.objects.all() if user.is_admin else user.app_passwords.all()
    app_passwords.revoke(rows.filter(pk=one_of(rows, password_id, "app password").pk))
    return done(request, "The app password no longer works.")


@page("POST", admin=False)
def choose_theme(request: HttpRequest, user: User) -> HttpResponse:
    response, chosen = done(request, "", "account"), request.POST.get("theme", "")
    response.set_cookie(THEME_COOKIE, chosen if chosen in THEMES else "", YEAR_S, samesite="Lax")
    return response


urlpatterns = [
    path("account", account, name="account"),
    path("account/theme", choose_theme, name="theme"),
    path("tokens/<token_id>/revoke", revoke, name="revoke-token"),
    path("app-passwords/<password_id>/revoke", revoke_app_password, name="revoke-app-password"),
]
