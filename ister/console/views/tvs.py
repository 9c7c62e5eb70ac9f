"""DLNA: what TVs see, which ones came by, and the sources that they play from."""

from typing import Any

from django import forms
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.urls import path

from dlna.config import DlnaConfig
from dlna.doctor import check_dlna
from dlna.models import Device
from ister.accounts.models import User
from ister.catalog.libraries import share_over_dlna
from ister.catalog.models import Directory, Folder, Library
from ister.checks import Finding, Level
from ister.console.audience import obstacle_for_tvs
from ister.console.forms import EditForm
from ister.console.pages import data_of, page, saved, show, warn
from ister.console.settings_form import Setting, SettingsForm
from ister.errors import IsterError

MAX_LISTED = 50
_SETTINGS = (
    Setting(DlnaConfig, "dlna_name", "Name in a TV’s list of sources"),
    Setting(
        DlnaConfig,
        "dlna_allow",
        "Only these addresses or subnets",
        "Such as 192.168.1.20, 10.8.0.0/24. Empty means the server’s own private networks.",
        check=lambda settings: settings.allowed_networks,
    ),
    Setting(DlnaConfig, "dlna_flat_folders", "List all of a library’s files in one folder"),
    Setting(DlnaConfig, "dlna_file_names", "Show exact file names"),
    Setting(DlnaConfig, "dlna_sort_by_title", "Sort playlists by title"),
    Setting(DlnaConfig, "dlna_artist_album_folders", "Add Artist/Album folders at the top"),
)


class SharingForm(EditForm):
    shared = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, data: Any) -> None:
        self.libraries = list(Library.objects.order_by("name"))
        super().__init__(data, initial={"shared": [one.pk for one in self.libraries if one.dlna]})
        self.fields["shared"].choices = [(one.pk, one) for one in self.libraries]  # type: ignore[attr-defined]

    @transaction.atomic
    def save(self) -> None:
        for library in self.libraries:
            share_over_dlna(library, str(library.pk) in self.cleaned_data["shared"])


@page("GET", "POST")
def tvs(request: HttpRequest, user: User) -> HttpResponse:
    form, sharing = SettingsForm(data_of(request), _SETTINGS), SharingForm(data_of(request))
    if form.is_valid() and sharing.is_valid():
        form.save()
        sharing.save()
        has_changed = bool(form.cleaned_data) or sharing.has_changed()
        if has_changed and sharing.cleaned_data["shared"] and obstacle_for_tvs():
            return warn(request, "Saved, but TVs get nothing yet.", "dlna")  # The page says why.
        return saved(request, has_changed, "Saved. TVs notice within a few seconds.", "dlna")
    try:
        findings = list(check_dlna())
    except IsterError as error:
        findings = [Finding(Level.ERROR, "DLNA", str(error))]
    sources = Directory.objects.filter(library__dlna=True).select_related("library")
    playlists = Folder.objects.filter(
        ~Q(error=""), directory__in=sources, is_playlist=True, missing=False
    )
    return show(
        request,
        "tvs",
        form=form,
        findings=findings,
        sharing=sharing,
        devices=Device.objects.order_by("-seen_at")[:MAX_LISTED],
        sources=sources.order_by("library__name", "pk"),
        playlists=playlists.order_by("pk")[:MAX_LISTED],
    )


urlpatterns = [path("tvs", tvs, name="dlna")]
