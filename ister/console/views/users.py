"""Users, and what each of them sees."""

from typing import Any, NamedTuple

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts import app_passwords, grants, users
from ister.accounts.models import User
from ister.accounts.visibility import scope_of, visible_libraries
from ister.catalog.age_ratings import MAX_AGE
from ister.catalog.kinds import ItemKind
from ister.catalog.models import Library
from ister.catalog.queries.scope import Scope
from ister.console.forms import EditForm, new_password, switch
from ister.console.pages import asked_page, data_of, done, errors_on, one_of, page, saved, show
from ister.errors import IsterError

_WORKS = (ItemKind.MOVIE, ItemKind.SHOW, ItemKind.BOOK)


class _LibraryTicks(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    widget = forms.CheckboxSelectMultiple

    def label_from_instance(self, library: Library) -> str:
        return library.name if library.visible_to_all else f"{library.name} (closed)"


class AccessForm(EditForm):
    is_admin = switch("Admin", "Sees every library, and can change everything.")
    sees = forms.ChoiceField(
        label="Libraries",
        choices={
            "open": "Every open library, also one that is added later, and any ticked below",
            "only": "Only those ticked below",
        },
        initial="open",
        widget=forms.RadioSelect,
    )
    libraries = _LibraryTicks(Library.objects.order_by("name"), label="Grant", required=False)
    max_age = forms.IntegerField(
        label="Age limit",
        min_value=0,
        max_value=MAX_AGE,
        required=False,
        widget=forms.NumberInput({"placeholder": "None"}),
        help_text=(
            "Hides films, shows, books and comics that are rated above this age, unrated films "
            "and shows, and libraries of plain folders that are not ticked. "
            "TVs ignore this limit: they show all that is shared with them."
        ),
    )

    def ticks(self) -> list[tuple[forms.boundfield.BoundWidget, Library]]:
        return [(box, box.data["value"].instance) for box in self["libraries"]]

    def save_limits(self, user: User) -> None:
        if self.cleaned_data["is_admin"]:  # The page hides the limits then.
            return
        changes = self.changes
        if "sees" in changes:
            grants.set_only_granted(user, only_granted=changes["sees"] == "only")
        if "max_age" in changes:
            grants.set_max_age(user, changes["max_age"])
        if "libraries" in changes:
            ticked = {library.pk for library in changes["libraries"]}
            for library_id in ticked ^ set(self.initial.get("libraries", ())):
                grants.set_access(user.pk, library_id, granted=library_id in ticked)


class NewUserForm(AccessForm):
    name = forms.CharField(label="Name", widget=forms.TextInput({"autocomplete": "off"}))
    password = new_password()


class UserForm(AccessForm):
    is_active = switch("May sign in", "Switch it off to shut them out and keep their history.")
    password = new_password(
        "New password", "Leave it empty to keep theirs. A new one signs them out.", required=False
    )
    end_tokens = switch(
        "Revoke their API tokens and app passwords", "A new password alone leaves them working."
    )

    def __init__(self, data: Any, subject: User, *, is_own: bool) -> None:
        granted = subject.grants.filter(library__removed=False).values_list("library", flat=True)
        initial = {
            "is_admin": subject.is_admin,
            "is_active": subject.is_active,
            "sees": "only" if subject.only_granted else "open",
            "libraries": list(granted),
            "max_age": subject.max_age,
        }
        super().__init__(data, initial=initial)
        self.fields["is_admin"].disabled = bool(subject.outside_identity)
        if is_own or subject.outside_identity:
            # One's own takes the current one, on the account page.
            del self.fields["password"], self.fields["end_tokens"]

    @transaction.atomic
    def save(self, subject: User) -> None:
        values = self.cleaned_data
        users.set_role(subject, is_admin=values["is_admin"], is_active=values["is_active"])
        self.save_limits(subject)
        if values.get("password"):
            users.set_password(subject, values["password"])
        if values.get("end_tokens"):
            users.end_tokens(subject)


class Seen(NamedTuple):
    library: Library
    shown: int = 0  # These two count its works, if an age limit hides some.
    total: int = 0


@page("GET", "POST")
def user_list(request: HttpRequest, user: User) -> HttpResponse:
    form = NewUserForm(data_of(request))
    if form.is_valid():
        with errors_on(form, "name"), transaction.atomic():
            account = {name: form.cleaned_data[name] for name in ("name", "password", "is_admin")}
            form.save_limits(added := users.add_user(**account))
            return done(request, f"Added {added}.", "user", added.pk)
    found = asked_page(request, User.objects.order_by("folded_name"))
    return show(request, "users", form=form, page=found)


@page("GET", "POST")
def user_page(request: HttpRequest, user: User, user_id: str) -> HttpResponse:
    subject = one_of(User.objects.all(), user_id, "user")
    form = UserForm(data_of(request), subject, is_own=subject == user)
    if form.is_valid():
        with errors_on(form):
            form.save(subject)
            notice = f"Saved {subject}."
            if form.changes.get("password") and users.has_tokens(subject):
                notice += " Their API tokens and app passwords still work."
            if subject == user and not subject.is_admin:
                return done(request, notice, "home")
            return saved(request, form.has_changed(), notice, "user", subject.pk)
        subject.refresh_from_db()
    return show(
        request,
        "user",
        subject=subject,
        form=form,
        seen=_seen_by(subject),
        tokens=subject.api_tokens.order_by("pk"),
        app_passwords=app_passwords.in_use().filter(user=subject),
    )


@page("POST")
def remove(request: HttpRequest, user: User, user_id: str) -> HttpResponse:
    subject = one_of(User.objects.all(), user_id, "user")
    if subject == user:
        raise IsterError("You cannot remove yourself. Ask another admin.")
    users.remove_user(subject)
    return done(request, f"Removed {subject}.", "users")


def _seen_by(user: User) -> list[Seen]:
    libraries = list(visible_libraries(user).order_by("name"))
    scope = scope_of(user, libraries)

    def count(within: Scope, library: Library) -> int:
        return within.only(library.pk).items().filter(kind__in=_WORKS).count()

    return [
        Seen(one, count(scope, one), count(Scope.of([one]), one))
        if scope.allowed and one.pk in scope.allowed.libraries
        else Seen(one)
        for one in libraries
    ]


urlpatterns = [
    path("users", user_list, name="users"),
    path("users/<user_id>", user_page, name="user"),
    path("users/<user_id>/remove", remove, name="remove-user"),
]
