"""Setting an episode's intro, outro and start in a shared file by hand."""

import re
from dataclasses import asdict
from typing import Any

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
from ister.console.forms import EditForm
from ister.console.pages import data_of, done, errors_on, page, saved, show
from ister.errors import IsterError
from scanning.analysis.segments import editing
from scanning.register.cutting import move_cut

SHORTEST_MARK_MS = 1000
_POSITION = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,5}):)?(\d{1,6}(?:\.\d*)?)", re.ASCII)


class PositionField(forms.CharField):
    """Milliseconds, typed as 95, 1:35.5 or 1:01:35."""

    def to_python(self, value: object) -> int | None:  # type: ignore[override]
        if not (text := str(value or "").strip().replace(",", ".")):
            return None
        if not (match := _POSITION.fullmatch(text)):
            raise forms.ValidationError("Type minutes and seconds, such as 1:35 or 1:35.5.")
        if re.fullmatch(r"\d+\.[0-5]\d", text):
            meant = text.replace(".", ":")
            raise forms.ValidationError(f"For minutes and seconds, type {meant}.")
        hours, minutes, seconds = (float(part or 0) for part in match.groups())
        if (match[2] and seconds >= 60) or (match[1] and minutes >= 60):
            raise forms.ValidationError("The number after a colon must be under 60.")
        return round((hours * 3600 + minutes * 60 + seconds) * 1000)

    def prepare_value(self, value: object) -> object:
        return _typed(value) if isinstance(value, int) else value


class MarkForm(EditForm):
    """Its times count from `zero_ms`, where the episode started when the page was shown."""

    start = PositionField(label="Starts at", required=False)
    end = PositionField(label="Ends at", required=False)

    def __init__(self, *arguments: Any, zero_ms: int, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.zero_ms = zero_ms

    @property
    def is_edited(self) -> bool:
        return any(self.cleaned_data[name] != self.initial.get(name) for name in self.fields)

    def save(self, link: ItemFile) -> None:
        if not self.is_edited:
            return  # A detected mark that was left alone stays a detected one.
        kind = SegmentType(self.prefix or "")
        start_ms, end_ms = self.cleaned_data["start"], self.cleaned_data["end"]
        if start_ms is None and end_ms is None:
            editing.remove_mark(link, kind)
            return
        if start_ms is None or end_ms is None:
            raise IsterError("Give both times, or leave both empty.")
        length_ms = link.duration_ms or (link.file.duration_ms or 0) - link.start_ms
        first_ms = link.start_ms - self.zero_ms
        if length_ms > 0 and end_ms > first_ms + length_ms:
            self.add_error("end", f"The episode ends at {_typed(first_ms + length_ms)}.")
        elif start_ms < first_ms:
            self.add_error("start", f"The episode now starts at {_typed(first_ms)}.")
        elif end_ms - start_ms < SHORTEST_MARK_MS:
            self.add_error("end", f"The {kind} must end after it starts, by a second or more.")
        else:
            editing.set_mark(link, kind, self.zero_ms + start_ms, self.zero_ms + end_ms)


class SliceForm(EditForm):
    start = PositionField(label="Starts at", help_text="From the start of the file.")
    zero_ms = 0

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
    known = {mark.type: {"start": start, "end": end} for mark, start, end in timeline.own_marks}
    data = data_of(request)
    intro, outro = (
        MarkForm(data, prefix=kind.value, initial=known.get(kind), zero_ms=link.start_ms)
        for kind in (SegmentType.INTRO, SegmentType.OUTRO)
    )
    parts: list[MarkForm | SliceForm] = [intro, outro]
    if link.start_ms:
        parts.insert(0, SliceForm(data, prefix="episode", initial={"start": link.start_ms}))
    if all(form.is_valid() for form in parts) and _in_order(intro, outro) and _save(parts, link):
        has_changed = any(form.has_changed() for form in parts)
        return saved(request, has_changed, f"Saved the times of {item}.", "item", item.parent_id)
    cue = asdict(playing.cue_to_adjust(timeline))
    return show(
        request, "marks", item=item, library=item.library, timeline=timeline, forms=parts, cue=cue
    )


@page("POST")
def switch_detection(request: HttpRequest, user: User, item_id: str) -> HttpResponse:
    show_item, on = get_item(scope_of(user), item_id, ItemKind.SHOW), "on" in request.POST
    editing.switch_detection(show_item, on=on)
    return done(request, f"Intros of {show_item} are {'being' if on else 'no longer'} looked for.")


def _typed(time_ms: int) -> str:
    return f"{time_ms // 60_000}:{time_ms % 60_000 / 1000:06.3f}".rstrip("0").rstrip(".")


def _in_order(intro: MarkForm, outro: MarkForm) -> bool:
    """Say whether the intro is over when the outro starts. If not, the edited one says so."""
    end_ms, start_ms = intro.cleaned_data["end"], outro.cleaned_data["start"]
    if end_ms is None or start_ms is None or end_ms <= start_ms:
        return True
    if intro.is_edited:
        intro.add_error("end", f"The outro starts at {_typed(start_ms)}. End the intro by then.")
    elif outro.is_edited:
        outro.add_error("start", f"The intro ends at {_typed(end_ms)}. Start the outro after it.")
    return not (intro.errors or outro.errors)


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
