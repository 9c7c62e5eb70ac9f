"""The page behind the one-time link."""

from http import HTTPStatus

from django import forms
from django.contrib.auth import authenticate, login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from ister.catalog.models import Library
from ister.console import first_run
from ister.console.forms import RepeatedPasswordForm
from ister.console.pages import data_of, errors_on, open_page, show
from ister.console.resending import once
from ister.console.settings_form import SettingsForm
from ister.console.views.settings import CONTACT


class FirstAdminForm(RepeatedPasswordForm):
    name = forms.CharField(
        label="Your name", widget=forms.TextInput({"autocomplete": "username", "autofocus": True})
    )
    field_order = ["name"]


@open_page("GET", "POST")
def setup(request: HttpRequest, token: str) -> HttpResponse:
    response = once(request, None, lambda: _set_up(request, token))
    if response.status_code == HTTPStatus.FOUND and not request.user.is_authenticated:
        # Sent twice: the browser dropped the first answer, and the session that came with it.
        sent = request.POST
        if user := authenticate(request, username=sent["name"], password=sent["password"]):
            login(request, user)
    return response


def _set_up(request: HttpRequest, token: str) -> HttpResponse:
    first_run.check(token)
    form = FirstAdminForm(data_of(request))
    contact = SettingsForm(data_of(request), [CONTACT])
    if form.is_valid() and contact.is_valid():
        with errors_on(form, "name"):
            name, password = form.cleaned_data["name"], form.cleaned_data["password"]
            login(request, first_run.make_first_admin(token, name, password))
            contact.save()
            return redirect("home" if Library.objects.exists() else "add-library")
    return show(request, "setup", form=form, contact=contact)


urlpatterns = [path("setup/<token>", setup, name="setup")]
