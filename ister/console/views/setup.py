"""The page behind the one-time link."""

from django import forms
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from ister.catalog.models import Library
from ister.console import first_run
from ister.console.forms import RepeatedPasswordForm
from ister.console.pages import data_of, errors_on, open_page, show
from ister.console.settings_form import SettingsForm
from ister.console.views.settings import CONTACT


class FirstAdminForm(RepeatedPasswordForm):
    name = forms.CharField(
        label="Your name", widget=forms.TextInput({"autocomplete": "username", "autofocus": True})
    )
    field_order = ["name"]


@open_page("GET", "POST")
def setup(request: HttpRequest, token: str) -> HttpResponse:
    first_run.check(token)
    form = FirstAdminForm(data_of(request))
    contact = SettingsForm(data_of(request), [CONTACT])
    if form.is_valid() and contact.is_valid():
        with errors_on(form, "name"):
            name, password = form.cleaned_data["name"], form.cleaned_data["password"]
            login(request, first_run.make_first_admin(token, name, password))
            if contact.cleaned_data:
                contact.save()
            return redirect("home" if Library.objects.exists() else "add-library")
    return show(request, "setup", form=form, contact=contact)


urlpatterns = [path("setup/<token>", setup, name="setup")]
