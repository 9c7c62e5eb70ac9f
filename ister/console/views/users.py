"""Users, and which libraries each of them sees."""

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts import grants, users
from ister.accounts.models import User
from ister.catalog.models import Library
from ister.console.forms import new_password, switch
from ister.console.pages import asked_page, data_of, done, errors_on, one_of, page, show
from ister.errors import IsterError

_ADMIN_HELP = "Sees every library, and can change everything."


class NewUserForm(forms.Form):
    name = forms.CharField(label="Name", widget=forms.TextInput({"autocomplete": "off"}))
    password = new_password()
    is_admin = switch("Admin", _ADMIN_HELP)


class UserForm(forms.Form):
    is_admin = switch("Admin", _ADMIN_HELP)
    is_active = switch("May sign in", "Switch it off to shut them out and keep their history.")
    libraries = forms.ModelMultipleChoiceField(
        Library.objects.filter(visible_to_all=False).order_by("name"),
        label="Closed libraries that they see",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    password = new_password(
        "New password", "Leave it empty to keep theirs. A new one signs them out.", required=False
    )


@page("GET", "POST")
def user_list(request: HttpRequest, user: User) -> HttpResponse:
    form = NewUserForm(data_of(request))
    if form.is_valid():
        with errors_on(form, "name"):
            return done(request, f"Added {users.add_user(**form.cleaned_data)}.", "users")
    found = asked_page(request, User.objects.order_by("folded_name"))
    return show(request, "users", form=form, page=found)


@page("GET", "POST")
def user_page(request: HttpRequest, user: User, user_id: str) -> HttpResponse:
    subject = one_of(User.objects.all(), user_id, "user")
    closed = subject.grants.filter(library__visible_to_all=False, library__removed=False)
    granted = set(closed.values_list("library", flat=True))
    initial = {"is_admin": subject.is_admin, "is_active": subject.is_active}
    form = UserForm(data_of(request), initial=initial | {"libraries": list(granted)})
    if subject == user or subject.outside_identity:
        del form.fields["password"]  # One's own takes the current one, on the account page.
    form.fields["is_admin"].disabled = bool(subject.outside_identity)
    if form.is_valid():
        with errors_on(form), transaction.atomic():
            values = form.cleaned_data
            users.set_role(subject, is_admin=values["is_admin"], is_active=values["is_active"])
            for library_id in granted ^ {library.pk for library in values["libraries"]}:
                grants.set_access(subject.pk, library_id, granted=library_id not in granted)
            if values.get("password"):
                users.set_password(subject, values["password"])
            stays_admin = subject != user or subject.is_admin
            return done(request, f"Saved {subject}.", "users" if stays_admin else "home")
    return show(
        request, "user", subject=subject, form=form, tokens=subject.api_tokens.order_by("pk")
    )


@page("POST")
def remove(request: HttpRequest, user: User, user_id: str) -> HttpResponse:
    subject = one_of(User.objects.all(), user_id, "user")
    if subject == user:
        raise IsterError("You cannot remove yourself. Ask another admin.")
    users.remove_user(subject)
    return done(request, f"Removed {subject}.", "users")


urlpatterns = [
    path("users", user_list, name="users"),
    path("users/<user_id>", user_page, name="user"),
    path("users/<user_id>/remove", remove, name="remove-user"),
]
