"""Adding libraries: choose a folder, check what was found, start the scan."""

import os
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from typing import Any
from urllib.parse import quote

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse

from ister.accounts import grants
from ister.accounts.models import User
from ister.catalog import libraries
from ister.catalog.identity import sort_key
from ister.catalog.kinds import LIBRARIES, FileRole, LibraryType
from ister.catalog.locations import Location, parse_location
from ister.catalog.models import Library
from ister.console.audience import AudienceForm, audience_of, granted_to, obstacle_for_tvs
from ister.console.forms import switch
from ister.console.pages import data_of, done, errors_on, one_of, page, show, warn
from ister.console.words import noun_of
from ister.errors import IsterError, NotFoundError
from ister.net import urls
from ister.storage.base import describe
from ister.storage.names import from_disk, to_disk
from scanning import naming
from scanning.add_location import Proposal, left_out, propose, sample_paths
from scanning.naming.meanings import Ignored, Meaning
from scanning.scans import request_scan

MAX_SHOWN_FOLDERS = 500
_USUAL_PLACES = ("/media", "/mnt", "/srv", "/data", "/Volumes")
# A location may hold a password, so it waits in the session. The page's address holds its key.
_DRAFTS = "drafts"
MAX_DRAFTS = 20
SHOWN_RECOGNISED = 4
SHOWN_SKIPPED = 2
_BESIDE_MEDIA = (FileRole.ARTWORK, FileRole.NFO, FileRole.SUBTITLE, FileRole.AUDIO, FileRole.CUE)
_NAMES = ("show", "series", "artist", "author", "album", "title", "year", "platform")


class LocationForm(forms.Form):
    location = forms.CharField(
        label="Or type a location",
        help_text="A folder, file or playlist on the server, or an s3, ftp or https URL.",
    )


class ProposalForm(AudienceForm):
    """One location to add: to the library `target`, or else to the one with the typed name."""

    use_required_attribute = False  # One that is unticked needs no name.
    include = switch("Add this")
    name = forms.CharField(label="Name", max_length=libraries.MAX_NAME_LENGTH, required=False)
    type = forms.ChoiceField(
        label="Holds", choices=[(t, LIBRARIES[t].label) for t in libraries.SCANNED_TYPES]
    )

    def __init__(self, data: Any, number: int, proposed: list[str], target: Library | None) -> None:
        name, text, kind = proposed
        self.location = parse_location(to_disk(text), must_exist=False)
        self.place = urls.redact(text) if "://" in text else text
        if known := target or Library.objects.filter(name=name).first():
            name, audience = known.name, audience_of(known)
        else:
            is_open, users = libraries.inherited_access(self.location, kind)
            offered = User.objects.filter(pk__in=users, is_admin=False).values_list("pk", flat=True)
            audience = {"visible_to_all": is_open, "users": list(offered)}
        initial = {"include": True, "name": name, "type": kind, **audience}
        super().__init__(data, prefix=str(number), initial=initial)
        for field in self.fields.keys() - {"include"} if target else ():
            self.fields[field].disabled = True

    def save(self) -> str:
        """Add the location, and return how to name what was added."""
        values = self.cleaned_data
        location = parse_location(to_disk(self.location.text))
        joined = self._library_to_join()
        shared = values["dlna"] if "dlna" in self.changed_data else None
        directory = libraries.add_directory(values["name"], location, values["type"], dlna=shared)
        request_scan(directory)
        library = directory.library
        assert library is not None
        if joined:
            return f"the folder {location.name} to {library}"
        # A library that returns closed opens only if that was asked for.
        is_open = values["visible_to_all"] and (
            library.visible_to_all or "visible_to_all" in self.changed_data
        )
        grants.set_visible_to_all(library.pk, visible=is_open)
        self.save_grants(library)
        return library.name if is_open else f"{library} (closed)"

    def _library_to_join(self) -> Library | None:
        """Return the library with this name, unless others see it than the form says."""
        values = self.cleaned_data
        namesakes = libraries.namesakes(values["name"])
        library = next((one for one in namesakes if one.name == values["name"]), None)
        if namesakes and library is None:
            raise IsterError(
                f"There is a library {namesakes[0]} already. Type that name to add this folder "
                "to it, or choose another."
            )
        if library is None or library.type != values["type"]:
            return None
        granted = granted_to(library)
        if values["visible_to_all"]:
            differs = not self.granted <= granted
        else:
            differs = library.visible_to_all or self.granted != granted
        if differs or (library.dlna and not values["dlna"] and "dlna" not in self.changed_data):
            raise IsterError(
                f"The library {library} exists, and others see it than you chose here. "
                "Choose another name, or add the folder on that library’s Manage page."
            )
        return library


@dataclass(frozen=True, slots=True)
class _Place:
    name: str
    query: str

    @classmethod
    def at(cls, folder: Path, name: str | None = None) -> "_Place":
        return cls(from_disk(name or folder.name or "/"), quote(from_disk(str(folder))))


@page("GET", "POST")
def choose(request: HttpRequest, user: User) -> HttpResponse:
    asked = request.GET.get("library", "")
    library = one_of(Library.objects.all(), asked, "library") if asked.isdecimal() else None
    form = LocationForm(data_of(request))
    if form.is_valid():
        typed = form.cleaned_data["location"]
        with errors_on(form, "location"):
            draft = _draft(parse_location(to_disk(typed)), library)
            drafts = list(request.session.get(_DRAFTS, {}).items())[1 - MAX_DRAFTS :]
            request.session[_DRAFTS] = dict(drafts) | {(key := token_hex(8)): draft}
            return redirect(reverse("review-libraries", query={"draft": key}))
        if "://" in typed:
            form.data = {"location": urls.redact(typed)}
    return show(request, "choose_folder", form=form, target=library, **_browser(request))


@page("GET", "POST")
def review(request: HttpRequest, user: User) -> HttpResponse:
    if not (draft := _asked_draft(request)):
        return warn(request, "That choice has expired. Choose the folder again.", "add-library")
    target = draft["library"] and one_of(Library.objects.all(), draft["library"], "library")
    entries = [
        ProposalForm(data_of(request), number, proposed, target)
        for number, proposed in enumerate(draft["proposals"])
    ]
    chosen = [form for form in entries if form["include"].value()]
    if request.method == "POST" and chosen and (added := _add_all(chosen)):
        del request.session[_DRAFTS][request.GET["draft"]]
        notice = f"Added {', '.join(added)}. The scan has begun."
        if any(form.changes.get("dlna") for form in chosen) and (obstacle := obstacle_for_tvs()):
            return warn(request, f"{notice} {obstacle}", "home")
        return done(request, notice, "home")
    context = {"target": target, "left_out": draft["left_out"], "none_chosen": not chosen}
    return show(request, "review_libraries", entries=entries, **context)


@page()
def preview(request: HttpRequest, user: User, number: int) -> HttpResponse:
    proposed = _asked_draft(request).get("proposals", [])
    if number >= len(proposed):
        raise NotFoundError("Choose the folder again.")
    kind = request.GET.get(f"{number}-type", proposed[number][2])
    if kind not in libraries.SCANNED_TYPES:
        raise NotFoundError("There is no such type of library.")
    try:
        found = preview_of(parse_location(to_disk(proposed[number][1])), LibraryType(kind))
    except IsterError as error:
        return show(request, "parts/preview", error=str(error))
    return show(request, "parts/preview", preview=found)


def _asked_draft(request: HttpRequest) -> dict[str, Any]:
    return request.session.get(_DRAFTS, {}).get(request.GET.get("draft"), {})


def _draft(location: Location, library: Library | None) -> dict[str, Any]:
    around = libraries.directory_around(location)
    if known := libraries.directory_at(location) or (around and around[0]):
        raise IsterError(f"This is part of the library {known.library} already.")
    if library is not None:
        proposals = [Proposal(library.name, location, LibraryType(library.type))]
    else:
        proposals = [p for p in propose(location) if not libraries.directory_at(p.location)]
    notes = left_out(location, proposals)
    if not proposals:
        raise IsterError(" ".join(["No folder in there is left to add.", *notes]))
    proposed = [(p.name, p.location.text, p.type) for p in proposals]
    return {"library": library and library.pk, "proposals": proposed, "left_out": notes}


@transaction.atomic
def _add_all(chosen: list[ProposalForm]) -> list[str]:
    """Add all of them or none, so that the form can be sent again."""
    added = []
    for form in chosen:
        if form.is_valid():
            with errors_on(form):
                added.append(form.save())
    all_added = len(added) == len(chosen)
    transaction.set_rollback(not all_added)
    return added if all_added else []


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
