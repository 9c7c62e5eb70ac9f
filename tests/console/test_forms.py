"""An older form changes only what was changed in it, and a form sent twice acts once."""

from copy import copy

import pytest
from django import forms
from django.http import QueryDict
from lxml.html import fragment_fromstring

from ister.accounts.models import User
from ister.catalog.models import Library, Segment
from ister.console.forms import EditForm, switch
from tests.console.conftest import item


class Sample(EditForm):
    line = forms.CharField(required=False)
    text = forms.CharField(required=False, widget=forms.Textarea)
    number = forms.IntegerField(required=False)
    on = switch("On")
    ticks = forms.MultipleChoiceField(
        choices=[(c, c) for c in "abcd"], required=False, widget=forms.CheckboxSelectMultiple
    )


SHOWN = {"line": "x\ny", "text": "One.\nTwo.", "number": None, "on": True, "ticks": ["a", "b"]}
NOW = {"line": "z", "text": "Three.", "number": 7, "on": False, "ticks": ["b", "c"]}
EDITS = {
    "nothing": ({}, {}),
    "as a browser rewrites text": ({"line": ["xy"], "text": ["One.\r\nTwo."]}, {}),
    "a paragraph": ({"text": ["One.\n\nTwo."]}, {"text": "One.\n\nTwo."}),
    "emptied": ({"line": [""]}, {"line": ""}),
    "a number": ({"number": ["0"]}, {"number": 0}),
    "what is so already": ({"on": []}, {}),
    "one tick on and one off": ({"ticks": ["a", "d"]}, {"ticks": ["c", "d"]}),
}


@pytest.mark.parametrize(("typed", "changes"), EDITS.values(), ids=EDITS)
def test_an_older_form_changes_only_what_was_changed_in_it(typed, changes):
    data = QueryDict(mutable=True)
    drawn = "".join(map(str, Sample(initial=SHOWN)))
    for name, value in fragment_fromstring(f"<form>{drawn}</form>").form_values():
        data.appendlist(name, value)
    for name, values in typed.items():
        data.setlist(name, values)
    form = Sample(data, initial=NOW)
    assert form.is_valid()
    assert (form.changes, form.cleaned_data) == (changes, NOW | changes)


def test_an_older_tab_does_not_reopen_a_library(owner, films):
    owner.open(f"/libraries/{films.library_id}/manage")
    older = copy(owner)
    assert "Saved" in owner.press("Save", visible_to_all=False)
    assert "Saved" in older.press("Save", stages=["crop"])
    assert not Library.objects.get().visible_to_all
    assert "Nothing was changed" in older.press("Save")


def test_a_form_sent_twice_acts_once_and_succeeds_twice(owner):
    owner.open("/users")
    again, other = copy(owner), copy(owner)
    for tab in (owner, again):
        assert "Added Gran" in tab.press("Add user", name="Gran", password="long enough")
    assert "Added Pa" in other.press("Add user", name="Pa", password="long enough")
    assert User.objects.filter(is_admin=False).count() == 2


def test_an_older_tab_does_not_bring_back_a_mark(owner, shows):
    link = item(kind="episode", number=1).links.get()
    Segment.objects.create(item=link.item, file=link.file, type="outro", start_ms=6000, end_ms=8000)
    owner.open(f"/marks/{link.pk}")
    older, oldest = copy(owner), copy(owner)
    owner.press("Save", **{"outro-start": "7"})
    older.press("Save", **{"intro-start": "0", "intro-end": "2"})
    assert "Nothing was changed" in oldest.press("Save")
    assert sorted(Segment.objects.values_list("start_ms", flat=True)) == [0, 7000]


def test_an_older_tab_does_not_share_a_library_again(owner, films):
    Library.objects.update(dlna=True)
    tabs = {path: copy(owner) for path in ("/tvs", f"/libraries/{films.library_id}/manage")}
    for path, tab in tabs.items():
        tab.open(path)
    owner.open("/tvs")
    owner.press("Save", shared=False)
    for tab in tabs.values():
        assert "Nothing was changed" in tab.press("Save")
    assert not Library.objects.get().dlna
