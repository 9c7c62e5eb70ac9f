"""DLNA: what TVs see, which ones came by, and the sources that they play from."""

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
from ister.console.pages import data_of, done, page, show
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


@page("GET", "POST")
def tvs(request: HttpRequest, user: User) -> HttpResponse:
    form = SettingsForm(data_of(request), _SETTINGS)
    if form.is_valid():
        form.save()
        return done(request, "Saved.", "dlna")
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
        libraries=Library.objects.order_by("name"),
        devices=Device.objects.order_by("-seen_at")[:MAX_LISTED],
        sources=sources.order_by("library__name", "pk"),
        playlists=playlists.order_by("pk")[:MAX_LISTED],
    )


@page("POST")
def share(request: HttpRequest, user: User) -> HttpResponse:
    with transaction.atomic():
        for library in Library.objects.all():
            share_over_dlna(library, str(library.pk) in request.POST.getlist("shared"))
    return done(request, "Saved. TVs notice within a few seconds.", "dlna")


urlpatterns = [path("tvs", tvs, name="dlna"), path("tvs/share", share, name="share")]
