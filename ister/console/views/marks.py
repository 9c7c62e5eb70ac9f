"""Setting an episode's intro, outro and start in a shared file by hand."""

import re
from dataclasses import asdict

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister.accounts.models import User
from ister.accounts.visibility import scope_of
from ister.catalog.kinds import ItemKind, SegmentType
from ister.catalog.models import ItemFile
from ister.catalog.queries.items import get_item
from ister.catalog.queries.stretches import find_link, stretches_of
from ister.console import contents, playing
from ister.console.pages import data_of, done, errors_on, page, show
from ister.errors import IsterError
from scanning.analysis.segments import editing
from scanning.register.cutting import move_cut

_POSITION = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,5}):)?(\d{1,6}(?:\.\d*)?)", re.ASCII)


class PositionField(forms.CharField):
    """Milliseconds, typed as 95, 1:35.5 or 1:01:35."""

    def to_python(self, value: object) -> int | None:  # type: ignore[override]
        if not (text := str(value or "").strip().replace(",", ".")):
            return None
        if not (match := _POSITION.fullmatch(text)):
            raise forms.ValidationError("Type minutes and seconds, such as 1:35 or 1:35.5.")
        hours, minutes, seconds = (float(part or 0) for part in match.groups())
        return round((hours * 3600 + minutes * 60 + seconds) * 1000)

    def prepare_value(self, value: object) -> object:
        if not isinstance(value, int):
            return value
        return f"{value // 60_000}:{value % 60_000 / 1000:06.3f}".rstrip("0").rstrip(".")


class MarkForm(forms.Form):
    start = PositionField(label="Starts at", required=False)
    end = PositionField(label="Ends at", required=False)

    def save(self, link: ItemFile) -> None:
        kind = SegmentType(self.prefix or "")
        start_ms, end_ms = self.cleaned_data["start"], self.cleaned_data["end"]
        if (start_ms, end_ms) == (self.initial.get("start"), self.initial.get("end")):
            return  # A detected mark that was left alone stays a detected one.
        if start_ms is None and end_ms is None:
            editing.remove_mark(link, kind)
        elif start_ms is None or end_ms is None:
            raise IsterError("Give both times, or leave both empty.")
        else:
            editing.set_mark(link, kind, start_ms, end_ms)


class SliceForm(forms.Form):
    start = PositionField(label="Starts at")

    def save(self, link: ItemFile) -> None:
        if self.cleaned_data["start"] != link.start_ms:
            move_cut(link, self.cleaned_data["start"])
            link.refresh_from_db()


@page("GET", "POST")
def marks(request: HttpRequest, user: User, link_id: str) -> HttpResponse:
    scope = scope_of(user)
    link = find_link(scope, link_id)
    item = get_item(scope, link.item_id, ItemKind.EPISODE)
    own = stretches_of(scope, [item.pk])[item.pk]
    [timeline] = contents.timelines_of([stretch for stretch in own if stretch.id == link.pk])
    if "detect" in request.POST:
        for kind in SegmentType:
            editing.reset_mark(link, kind)
        return done(request, f"{item} is being searched again.", "item", item.parent_id)
    known = {mark.type: {"start": mark.start_ms, "end": mark.end_ms} for mark in timeline.marks}
    data = data_of(request)
    parts: list[MarkForm | SliceForm] = [
        MarkForm(data, prefix=kind.value, initial=known.get(kind)) for kind in SegmentType
    ]
    if link.start_ms:
        parts.insert(0, SliceForm(data, prefix="episode", initial={"start": link.start_ms}))
    if all(form.is_valid() for form in parts) and _save(parts, link):
        return done(request, f"Saved the times of {item}.", "item", item.parent_id)
    cue = asdict(playing.cue_of(ItemKind.EPISODE, timeline, reports=False))
    return show(
        request, "marks", item=item, library=item.library, timeline=timeline, forms=parts, cue=cue
    )


@page("POST")
def switch_detection(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    show_item, on = get_item(scope_of(user), item_id, ItemKind.SHOW), "on" in request.POST
    editing.switch_detection(show_item, on=on)
    return done(request, f"Intros of {show_item} are {'being' if on else 'no longer'} looked for.")


@transaction.atomic
def _save(parts: list[MarkForm | SliceForm], link: ItemFile) -> bool:
    for form in parts:
        with errors_on(form):
            form.save(link)
    is_saved = not any(form.errors for form in parts)
    transaction.set_rollback(not is_saved)
    return is_saved


urlpatterns = [
    path("marks/<link_id>", marks, name="marks"),
    path("items/<item_id>/detection", switch_detection, name="switch-detection"),
]
