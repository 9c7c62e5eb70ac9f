"""Bringing history from another server."""

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import path, reverse

from ister.accounts.models import User
from ister.console import importing
from ister.console.forms import secret
from ister.console.pages import LivePart, data_of, errors_on, page, show, show_changes
from ister.errors import NotFoundError
from ister.net import urls
from metadata.imports.remote import checked_address
from metadata.imports.run import Import, mapped_users

MAX_LISTED = 100  # For each user. The download has all.


class ImportForm(forms.Form):
    server = forms.ChoiceField(
        label="Kind of server",
        choices=[("jellyfin", "Jellyfin"), ("subsonic", "Navidrome or another Subsonic server")],
    )
    address = forms.CharField(label="Its address", help_text="Such as http://192.168.1.5:8096")
    name = forms.CharField(
        label="User there",
        required=False,
        widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none"}),
        help_text="A Jellyfin admin brings everyone. Leave it empty for Jellyfin’s API key.",
    )
    password = secret(
        "Password or API key", required=False, help_text="It is not kept, so type it each time."
    )
    mapped = forms.CharField(
        label="Users with another name here",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="One a line, as in annie=Ann. The others go to the user of the same name.",
    )


@page("GET", "POST")
def imports(request: HttpRequest, user: User) -> HttpResponse:
    attempt = importing.latest()
    form = ImportForm(data_of(request), initial=attempt.typed if attempt else None)
    if form.is_valid():
        _start(form, dry_run="write" not in request.POST)
        if not form.errors:
            return HttpResponseRedirect(reverse("import"))
    if "@" in (address := form.data.get("address", "")):
        shown = urls.redact(address if "://" in address else f"http://{address}")
        form.data = request.POST.dict() | {"address": shown}
    return show(request, "import", form=form, status=_status(request), attempt=attempt)


def _start(form: ImportForm, *, dry_run: bool) -> None:
    typed = dict(form.cleaned_data)
    password = typed.pop("password")
    with errors_on(form, "address"):
        typed["address"] = checked_address(typed["address"])
    with errors_on(form, "mapped"):
        mapped = mapped_users(typed["mapped"].splitlines())
    if not form.errors:
        asked = Import(typed["server"], typed["address"], typed["name"], mapped, dry_run)
        with errors_on(form):
            importing.start(importing.Attempt(asked, typed), password)


@page()
def status(request: HttpRequest, user: User) -> HttpResponse:
    return show_changes(request, _status(request))


def _status(request: HttpRequest) -> LivePart:
    return LivePart.of(request, "import_status", attempt=importing.latest(), listed=MAX_LISTED)


@page()
def report(request: HttpRequest, user: User) -> HttpResponse:
    attempt = importing.latest()
    if attempt is None or attempt.report is None:
        raise NotFoundError("There is no report. It is kept until the next import or restart.")
    text = "".join(f"{line}\n" for line in attempt.report.lines(in_full=True))
    headers = {"Content-Disposition": 'attachment; filename="import.txt"'}
    return HttpResponse(text, "text/plain; charset=utf-8", headers=headers)


urlpatterns = [
    path("import", imports, name="import"),
    path("import/status", status, name="import-status"),
    path("import/report", report, name="import-report"),
]
