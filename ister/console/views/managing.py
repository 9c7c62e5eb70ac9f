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
from ister.catalog.models import Directory, Library
from ister.console import words
from ister.console.audience import AudienceForm, audience_of, obstacle_for_tvs
from ister.console.pages import data_of, done, errors_on, one_of, page, saved, show, warn
from ister.jobs import todo
from ister.plurals import counted
from ister.storage.names import legible
from metadata.config import is_offline
from metadata.refresh import refresh_library
from metadata.web import OFFLINE
from scanning.analysis import control
from scanning.scans import request_scan, request_scans

_STAGES_BY_TYPE: dict[str, tuple[str, ...]] = {
    LibraryType.SHOW: control.HEAVY_STAGES,
    LibraryType.MOVIE: tuple(name for name in control.HEAVY_STAGES if name != "segments"),
}


class LibraryForm(AudienceForm):
    name = forms.CharField(label="Name", max_length=libraries.MAX_NAME_LENGTH)
    links = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    stages = forms.MultipleChoiceField(
        label="After a scan, go on with", required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, data: Any, library: Library) -> None:
        self.library = library
        self.directories = list(library.directories.select_related("node").order_by("pk"))
        offered = _STAGES_BY_TYPE.get(library.type, ("blurhash",))
        initial = audience_of(library) | {
            "name": legible(library.name),
            "links": [str(one.pk) for one in self.directories if one.follow_symlinks],
            "stages": [name for name in offered if name not in library.disabled_stages],
        }
        super().__init__(data, initial=initial)
        self.fields["links"].choices = [(one.pk, one) for one in self.directories]  # type: ignore[attr-defined]
        self.fields["stages"].choices = [(n, words.stage_label(n)) for n in offered]  # type: ignore[attr-defined]

    @transaction.atomic
    def save(self) -> None:
        values, library = self.cleaned_data, self.library
        if "name" in self.changed_data:
            libraries.rename(library, values["name"])
        grants.set_visible_to_all(library.pk, visible=values["visible_to_all"])
        self.save_grants(library)
        libraries.share_over_dlna(library, values["dlna"])
        for name in set(values["stages"]) ^ set(self.initial["stages"]):
            control.switch(library, name, on=name in values["stages"])
        for directory in self.directories:
            if (follows := str(directory.pk) in values["links"]) != directory.follow_symlinks:
                directory.follow_symlinks = follows
                directory.save(update_fields=["follow_symlinks"])
                request_scan(directory)


@page("GET", "POST")
def manage(request: HttpRequest, user: User, library_id: str) -> HttpResponse:
    library = _library(library_id)
    form = LibraryForm(data_of(request), library)
    if form.is_valid():
        with errors_on(form, "name"):
            form.save()
            if form.changes.get("dlna") and (obstacle := obstacle_for_tvs()):
                return warn(request, f"Saved. {obstacle}", "manage-library", library.pk)
            return saved(request, form.has_changed(), "Saved.", "manage-library", library.pk)
    return show(request, "manage_library", library=library, form=form)


@page("POST")
def scan(request: HttpRequest, user: User, library_id: str) -> HttpResponse:
    library = _library(library_id)
    request_scans([library.pk])
    return done(request, f"{library} is being scanned. Home shows the progress.")


@page("POST")
def refresh(request: HttpRequest, user: User, library_id: str) -> HttpResponse:
    library = _library(library_id)
    refresh_library(library, force="force" in request.POST)
    if is_offline():
        return warn(request, OFFLINE)
    return done(request, f"{library} is being refreshed. Your own edits stay.")


@page("GET", "POST")
def remove(request: HttpRequest, user: User, library_id: str) -> HttpResponse:
    library = _library(library_id)
    if request.method != "POST":
        return show(request, "remove_library", library=library, name=library.name)
    kept = removal.remove_library(library)
    history = f" The history of {counted(kept, 'item')} is kept." if kept else ""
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
]
