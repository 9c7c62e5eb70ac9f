"""Changing what is said about an item, and which work a provider takes it for."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.identity import year_of
from ister.catalog.kinds import ImageType, Origin
from ister.catalog.models import Item
from ister.console import words
from ister.console.contents import find_item
from ister.console.forms import EditForm
from ister.console.pages import UNCHANGED, data_of, done, errors_on, page, show, warn
from ister.errors import IsterError
from metadata import artwork, editing
from metadata.config import is_offline
from metadata.refresh import refresh_item
from metadata.web import OFFLINE


class DetailsForm(EditForm):
    title = forms.CharField(label="Title", required=False)
    released = forms.CharField(label="Released", required=False)
    genre = forms.CharField(label="Genres", required=False)
    age_rating = forms.CharField(label="Age rating", required=False)
    collection = forms.CharField(label="Collection", required=False)
    studios = forms.CharField(label="Studios", required=False)
    keywords = forms.CharField(label="Tags", required=False)
    status = forms.CharField(label="Status", required=False)
    tagline = forms.CharField(label="Tagline", required=False)
    description = forms.CharField(
        label="Description", required=False, widget=forms.Textarea({"rows": 7})
    )


class IdForm(forms.Form):
    external_id = forms.CharField(label="Or give the provider’s id")


@page("GET", "POST")
def edit(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    item = find_item(scope_of(user), item_id)
    current = editing.current_fields(item)
    shown = {name: field.value for name, field in current.items()} | {"title": item.title}
    if item.year and year_of(shown.get("released")) != item.year:
        shown["released"] = str(item.year)  # Its files overrule the provider.
    form = DetailsForm(data_of(request), initial=shown)
    for name, field in current.items():
        source = words.source_label(field.source)
        if field.is_manual:
            form.fields[name].help_text = "Yours. Empty it to go back to the automatic one."
        elif field.value == shown[name]:
            form.fields[name].help_text = f"From {source}."
        else:
            form.fields[name].help_text = f"From its files. At {source} it is {field.value}."
    form.fields["age_rating"].help_text += f" {words.age_meaning(shown.get('age_rating', ''))}"
    if form.is_valid():
        with errors_on(form):
            changes = {name: text.replace("\r\n", "\n") for name, text in form.changes.items()}
            editing.edit_fields(item, changes)
            now = editing.current_fields(item)
            notice = "Saved. No refresh changes what you wrote." if now != current else UNCHANGED
            if back := [_label(n) for n in changes if not changes[n] and n in {*now, "title"}]:
                notice += f" An empty field shows what Ister found itself: {', '.join(back)}."
            if changes.get("age_rating"):
                notice += f" {words.age_meaning(changes['age_rating'])}"
            return done(request, notice, "item", item.pk)
    return show(request, "edit", item=item, library=item.library, form=form)


@page("GET", "POST")
def match(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    item = find_item(scope_of(user), item_id)
    if (holder := editing.matched_with(item)) != item:
        return show(request, "match_elsewhere", item=item, library=item.library, holder=holder)
    if "automatic" in request.POST:
        editing.clear_pick(item)
        return done(request, "It is matched by its files again.", "item", item.pk)
    if "none" in request.POST:
        editing.pick_match(item, None)
        return done(request, "No provider describes it from now on.", "item", item.pk)
    form = IdForm(data_of(request))
    if form.is_valid():
        with errors_on(form, "external_id"):
            matched_id = editing.pick_match(item, form.cleaned_data["external_id"])
            if kept := _outranking_the_match(find_item(scope_of(user), matched_id)):
                notice = f"Matched, but these still come first: {kept}. Change them under Edit."
                return warn(request, notice, "item", matched_id)
            return done(request, "Matched. The artwork follows in a moment.", "item", matched_id)
    is_picked = item.external_ids.filter(origin=Origin.MANUAL).exists()
    matches = item.matches.order_by("pk")
    return show(
        request,
        "match",
        item=item,
        library=item.library,
        form=form,
        matches=matches,
        is_picked=is_picked,
    )


@page()
def candidates(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    """List the provider's matches. It is slow, so the page asks for it separately."""
    item = find_item(scope_of(user), item_id)
    try:
        found = editing.match_candidates(item, request.GET.get("q"))
    except IsterError as error:
        return show(request, "parts/candidates", error=str(error))
    current = set(item.matches.values_list("external_id", flat=True))
    return show(request, "parts/candidates", candidates=found, current=current)


@page("POST")
def refresh(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    refresh_item(find_item(scope_of(user), item_id))
    if is_offline():
        return warn(request, f"Its files are being read again. {OFFLINE}")
    return done(
        request, "Its files are being read again, and its providers asked. Your edits stay."
    )


def _outranking_the_match(item: Item) -> str:
    """Name what an admin's edits, an NFO or a local picture say in place of the provider."""
    fields = editing.current_fields(item).items()
    origins = {
        _label(name): field.origin for name, field in fields if field.origin < Origin.CONTENT
    }
    for image_type in (ImageType.COVER, ImageType.BACKGROUND):
        for image in artwork.current_images(item, image_type)[:1]:
            if image.origin < Origin.PROVIDER:
                origins[image_type] = image.origin
    return ", ".join(
        f"your {label}" if origin == Origin.MANUAL else f"the {label} from its files"
        for label, origin in origins.items()
    )


def _label(name: str) -> str:
    return (
        "release date" if name == "released" else str(DetailsForm.base_fields[name].label).lower()
    )


urlpatterns = [
    path("items/<item_id>/edit", edit, name="edit"),
    path("items/<item_id>/match", match, name="match"),
    path("items/<item_id>/match/candidates", candidates, name="candidates"),
    path("items/<item_id>/refresh", refresh, name="refresh-item"),
]
