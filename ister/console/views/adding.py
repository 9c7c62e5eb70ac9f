"""Adding libraries: choose a folder, check what was found, start the scan."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from ister.accounts.models import User
from ister.catalog import libraries
from ister.catalog.identity import sort_key
from ister.catalog.kinds import LIBRARIES, FileRole, LibraryType
from ister.catalog.locations import Location, parse_location
from ister.catalog.models import Library
from ister.catalog.queries.items import parse_id
from ister.console.forms import switch
from ister.console.pages import data_of, done, errors_on, page, show
from ister.console.words import noun_of
from ister.errors import IsterError, NotFoundError
from ister.net import urls
from ister.storage.base import describe
from ister.storage.names import from_disk, to_disk
from scanning import naming
from scanning.add_location import Proposal, propose, sample_paths
from scanning.naming.meanings import Ignored, Meaning
from scanning.scans import request_scan

MAX_SHOWN_FOLDERS = 500
_USUAL_PLACES = ("/media", "/mnt", "/srv", "/data", "/Volumes")
# A location may hold a password, so it waits in the session and not in the page or its address.
_PROPOSALS = "proposals"
SHOWN_RECOGNISED = 4
SHOWN_SKIPPED = 2
_BESIDE_MEDIA = (FileRole.ARTWORK, FileRole.NFO, FileRole.SUBTITLE, FileRole.AUDIO, FileRole.CUE)
_NAMES = ("show", "series", "artist", "author", "album", "title", "year", "platform")


class LocationForm(forms.Form):
    location = forms.CharField(
        label="Or type a location",
        help_text="A folder, file or playlist on the server, or an s3, ftp or https URL.",
    )


class ProposalForm(forms.Form):
    include = switch("Add this library")
    name = forms.CharField(label="Name", max_length=libraries.MAX_NAME_LENGTH)
    type = forms.ChoiceField(
        label="Holds", choices=[(t, LIBRARIES[t].label) for t in libraries.SCANNED_TYPES]
    )
    dlna = switch("Share with TVs", "Anyone on your home network can then play it without a login.")


@dataclass(frozen=True, slots=True)
class _Place:
    name: str
    query: str

    @classmethod
    def at(cls, folder: Path, name: str | None = None) -> "_Place":
        return cls(from_disk(name or folder.name or "/"), quote(from_disk(str(folder))))


@page("GET", "POST")
def choose(request: HttpRequest, user: User) -> HttpResponse:
    library = Library.objects.filter(pk=parse_id(request.GET.get("library"))).first()
    form = LocationForm(data_of(request))
    if form.is_valid():
        typed = form.cleaned_data["location"]
        with errors_on(form, "location"):
            proposals = _proposals(parse_location(to_disk(typed)), library)
            request.session[_PROPOSALS] = [(p.name, p.location.text, p.type) for p in proposals]
            return redirect("review-libraries")
        if "://" in typed:
            form.data = {"location": urls.redact(typed)}
    return show(request, "choose_folder", form=form, target=library, **_browser(request))


@page("GET", "POST")
def review(request: HttpRequest, user: User) -> HttpResponse:
    if not (proposed := request.session.get(_PROPOSALS)):
        return redirect("add-library")
    shared = set(Library.objects.filter(dlna=True).values_list("name", flat=True))
    entries = []
    for number, (name, text, kind) in enumerate(proposed):
        initial = {"include": True, "name": name, "type": kind, "dlna": name in shared}
        form = ProposalForm(data_of(request), prefix=str(number), initial=initial)
        entries.append((form, text))
    chosen = [(form, text) for form, text in entries if form["include"].value()]
    if request.method == "POST" and chosen and _add_all(chosen):
        del request.session[_PROPOSALS]
        added = ", ".join(dict.fromkeys(form.cleaned_data["name"] for form, _ in chosen))
        return done(request, f"Added {added}. The scan has begun.", "home")
    shown = [(form, urls.redact(text) if "://" in text else text) for form, text in entries]
    return show(request, "review_libraries", entries=shown, none_chosen=not chosen)


@page()
def preview(request: HttpRequest, user: User, number: int) -> HttpResponse:
    proposed, kind = request.session.get(_PROPOSALS, []), request.GET.get(f"{number}-type")
    if number >= len(proposed) or kind not in libraries.SCANNED_TYPES:
        raise NotFoundError("Choose the folder again.")
    try:
        found = preview_of(parse_location(to_disk(proposed[number][1])), LibraryType(kind))
    except IsterError as error:
        return show(request, "parts/preview", error=str(error))
    return show(request, "parts/preview", preview=found)


def _proposals(location: Location, library: Library | None) -> list[Proposal]:
    around = libraries.directory_around(location)
    if known := libraries.directory_at(location) or (around and around[0]):
        raise IsterError(f"This is part of the library {known.library} already.")
    if library is not None:
        return [Proposal(library.name, location, LibraryType(library.type))]
    proposals = [p for p in propose(location) if not libraries.directory_at(p.location)]
    if not proposals:
        raise IsterError("Every folder in there is in a library already.")
    return proposals


@transaction.atomic
def _add_all(chosen: list[tuple[ProposalForm, str]]) -> bool:
    """Add all of them or none, so that the form can be sent again."""
    for form, text in chosen:
        if form.is_valid():
            with errors_on(form):
                values, location = form.cleaned_data, parse_location(to_disk(text))
                shared = values["dlna"] if "dlna" in form.changed_data else None
                name, kind = values["name"], values["type"]
                request_scan(libraries.add_directory(name, location, kind, dlna=shared))
    all_added = not any(form.errors for form, _ in chosen)
    transaction.set_rollback(not all_added)
    return all_added


def _browser(request: HttpRequest) -> dict[str, Any]:
    asked = to_disk(request.GET.get("path", "")).replace("\0", "")
    folder = Path(os.path.normpath(Path.home() / asked))
    names, error = [], ""
    try:
        with os.scandir(folder) as entries:
            names = [e.name for e in entries if not e.name.startswith(".") and _is_folder(e)]
    except OSError as failure:
        error = f"This folder cannot be opened: {describe(failure)}."
    names.sort(key=sort_key)
    usual = [_Place.at(place, str(place)) for place in map(Path, _USUAL_PLACES) if place.is_dir()]
    return {
        "here": from_disk(str(folder)),
        "crumbs": [_Place.at(outer) for outer in (*reversed(folder.parents), folder)],
        "folders": [_Place.at(folder / name) for name in names[:MAX_SHOWN_FOLDERS]],
        "left_out": max(len(names) - MAX_SHOWN_FOLDERS, 0),
        "places": [_Place.at(Path.home(), "Home"), *usual],
        "error": error,
    }


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link into a place that is closed to us.
        return False


def preview_of(location: Location, library_type: LibraryType) -> dict[str, Any]:
    meanings = [(path, naming.interpret(library_type, path)) for path in sample_paths(location)]
    skipped = [(path, m.reason) for path, m in meanings if isinstance(m, Ignored)]
    media = [(p, m) for p, m in meanings if m.role not in (*_BESIDE_MEDIA, FileRole.IGNORED)]
    spread = sorted(media, key=lambda pair: pair[0])[:: max(len(media) // SHOWN_RECOGNISED, 1)]
    examples = [(path, in_words(meaning)) for path, meaning in spread[:SHOWN_RECOGNISED]]
    counts = {"sampled": len(meanings), "recognised": len(meanings) - len(skipped)}
    return counts | {"examples": examples, "skipped": skipped[:SHOWN_SKIPPED]}


def in_words(meaning: Meaning) -> str:
    shape = naming.as_json(meaning)
    parts = [str(shape[name]) for name in _NAMES if name in shape]
    if "episodes" in shape:
        parts.append(f"S{shape['season']} E{', '.join(map(str, shape['episodes']))}")
    return f"{noun_of(shape['type']).capitalize()}: {' · '.join(parts)}"


urlpatterns = [
    path("add", choose, name="add-library"),
    path("add/review", review, name="review-libraries"),
    path("add/preview/<int:number>", preview, name="preview-library"),
]
