"""A library's folders, who sees it, what is analysed, and removing it."""

from typing import Any

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts import grants
from ister.accounts.models import User
from ister.catalog import libraries, removal
from ister.catalog.kinds import DirectoryPurpose, LibraryType
from ister.catalog.locations import Location
from ister.catalog.models import Directory, Library
from ister.console import words
from ister.console.forms import EditForm, switch
from ister.console.pages import data_of, done, one_of, page, saved, show
from ister.jobs import todo
from ister.storage.base import StorageKind
from metadata.refresh import refresh_library
from scanning.analysis import control
from scanning.scans import request_scan

_STAGES_BY_TYPE: dict[str, tuple[str, ...]] = {
    LibraryType.SHOW: control.HEAVY_STAGES,
    LibraryType.MOVIE: tuple(name for name in control.HEAVY_STAGES if name != "segments"),
}


class LibraryForm(EditForm):
    visible_to_all = switch("Open to every user", "Otherwise only admins and those ticked below.")
    users = forms.ModelMultipleChoiceField(
        User.objects.filter(is_admin=False).order_by("folded_name"),
        label="Users who always see it",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    dlna = switch("Share with TVs", "Anyone on your home network can then play it without a login.")
    stages = forms.MultipleChoiceField(
        label="After a scan, go on with", required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, data: Any, library: Library) -> None:
        self.library = library
        self.offered = _STAGES_BY_TYPE.get(library.type, ("blurhash",))
        initial = {
            "visible_to_all": library.visible_to_all,
            "users": list(
                library.grants.filter(user__is_admin=False).values_list("user", flat=True)
            ),
            "dlna": library.dlna,
            "stages": [name for name in self.offered if name not in library.disabled_stages],
        }
        super().__init__(data, initial=initial)
        self.fields["stages"].choices = [(n, words.stage_label(n)) for n in self.offered]  # type: ignore[attr-defined]

    @transaction.atomic
    def save(self) -> None:
        values, library = self.cleaned_data, self.library
        grants.set_visible_to_all(library.pk, visible=values["visible_to_all"])
        granted = {user.pk for user in values["users"]}
        for user_id in granted ^ set(self.initial["users"]):
            grants.set_access(user_id, library.pk, granted=user_id in granted)
        libraries.share_over_dlna(library, values["dlna"])
        for name in set(values["stages"]) ^ set(self.initial["stages"]):
            control.switch(library, name, on=name in values["stages"])


@page("GET", "POST")
def manage(request: HttpRequest, user: User, library_id: str) -> HttpResponse:
    library = _library(library_id)
    form = LibraryForm(data_of(request), library)
    if form.is_valid():
        form.save()
        return saved(request, form.has_changed(), "Saved.", "manage-library", library.pk)
    directories = library.directories.select_related("node").order_by("pk")
    return show(request, "manage_library", library=library, form=form, directories=directories)


@page("POST")
def scan(request: HttpRequest, user: User, library_id: str) -> HttpResponse:
    library = _library(library_id)
    for directory in library.directories.all():
        request_scan(directory)
    return done(request, f"{library} is being scanned. Home shows the progress.")


@page("POST")
def refresh(request: HttpRequest, user: User, library_id: str) -> HttpResponse:
    library = _library(library_id)
    refresh_library(library, force="force" in request.POST)
    return done(request, f"{library} is being refreshed. Your own edits stay.")


@page("GET", "POST")
def remove(request: HttpRequest, user: User, library_id: str) -> HttpResponse:
    library = _library(library_id)
    if request.method != "POST":
        return show(request, "remove_library", library=library, name=library.name)
    kept = removal.remove_library(library)
    history = f" The history of {words.counted(kept, 'item')} is kept." if kept else ""
    return done(request, f"Removed {library}. No media was touched.{history}", "home")


@page("GET", "POST")
def remove_directory(request: HttpRequest, user: User, directory_id: str) -> HttpResponse:
    directory = _directory(directory_id)
    if request.method != "POST":
        name = directory.shown_location
        return show(request, "remove_library", library=directory.library, name=name)
    todo.cancel([directory.pk])
    removal.remove_directory(directory)
    notice = f"Removed {directory.shown_location}. No media was touched."
    return done(request, notice, "manage-library", directory.library_id)


@page("POST")
def follow_links(request: HttpRequest, user: User, directory_id: str) -> HttpResponse:
    directory, on = _directory(directory_id), "on" in request.POST
    library = _library(str(directory.library_id))
    location = Location(StorageKind(directory.kind), directory.location, directory.single_file)
    libraries.add_directory(library.name, location, library.type, follow_symlinks=on)
    request_scan(directory)
    return done(
        request, f"Links that lead out of your libraries are {'now' if on else 'not'} followed."
    )


def _library(library_id: str) -> Library:
    return one_of(Library.objects.all(), library_id, "library")


def _directory(directory_id: str) -> Directory:
    return one_of(
        Directory.objects.filter(purpose=DirectoryPurpose.LIBRARY), directory_id, "folder"
    )


urlpatterns = [
    path("libraries/<library_id>/manage", manage, name="manage-library"),
    path("libraries/<library_id>/scan", scan, name="scan-library"),
    path("libraries/<library_id>/refresh", refresh, name="refresh-library"),
    path("libraries/<library_id>/remove", remove, name="remove-library"),
    path("directories/<directory_id>/remove", remove_directory, name="remove-directory"),
    path("directories/<directory_id>/links", follow_links, name="follow-links"),
]
