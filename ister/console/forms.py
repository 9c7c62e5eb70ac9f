"""The form that edits something, and fields that several forms have."""

import json
from typing import Any

from django import forms
from django.utils.html import format_html
from django.utils.safestring import SafeString

MIN_PASSWORD_LENGTH = 8
MAX_PASSWORD_LENGTH = 1024


class _RememberingField(forms.BoundField):
    """Sends back what it showed, beside what the user made of it."""

    def __str__(self) -> SafeString:
        return super().__str__() + self.shown

    @property
    def shown(self) -> SafeString:
        """The hidden input. A template that draws the widget itself must add it."""
        tag = '<input type="hidden" name="shown-{}" value="{}">'
        return format_html(tag, self.html_name, json.dumps(self._current()))

    def merged(self) -> list[str]:
        """Return the current value, with the user's change applied to it."""
        data: Any = self.form.data
        sent, current = data.getlist(self.html_name), self._current()
        try:
            shown = [str(text) for text in json.loads(data[f"shown-{self.html_name}"])]
        except (KeyError, TypeError, ValueError):  # The page did not have this field.
            return sent or current
        if isinstance(self.field.widget, forms.SelectMultiple | forms.CheckboxSelectMultiple):
            kept = [one for one in current if one in sent or one not in shown]
            return kept + [one for one in sent if one not in shown and one not in kept]
        return current if self._plain(sent) == self._plain(shown) else sent

    def _has_changed(self) -> bool:
        sent = self.form.data.getlist(self.html_name)  # type: ignore[attr-defined]
        return sent != self._current() and super()._has_changed()  # type: ignore[misc]

    def _current(self) -> list[str]:
        """Return `initial` as a browser would send it."""
        value = self.field.prepare_value(self.initial)
        if isinstance(self.field.widget, forms.CheckboxInput):
            return ["on"] if value else []
        if isinstance(value, list | tuple | set):
            return sorted(map(str, value))
        return [] if value is None else [str(value)]

    def _plain(self, values: list[str]) -> str:
        """Browsers send line ends as CRLF, and drop them from a field of one line."""
        lines = "".join(values).splitlines()
        is_long = isinstance(self.field.widget, forms.Textarea)
        return "\n".join(lines).strip() if is_long else "".join(lines)


class EditForm(forms.Form):
    """Changes only what the user changed, however old its page is.

    Give it the current values as `initial`. A field that was left alone takes its current value,
    so `cleaned_data` can be saved whole, and `changed_data` names what would really change.
    """

    bound_field_class = _RememberingField

    def full_clean(self) -> None:
        if self.is_bound:
            data: Any = self.data.copy()  # type: ignore[attr-defined]
            for bound in self:
                assert isinstance(bound, _RememberingField)
                data.setlist(bound.html_name, bound.merged())
            self.data = data
        super().full_clean()

    @property
    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}


def switch(label: str, help_text: str = "", **options: Any) -> forms.BooleanField:
    return forms.BooleanField(label=label, help_text=help_text, required=False, **options)


def secret(label: str, autocomplete: str = "new-password", **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(
        label=label, strip=False, widget=widget, max_length=MAX_PASSWORD_LENGTH, **options
    )


def new_password(label: str = "Password", advice: str = "", **options: Any) -> forms.CharField:
    advice = f"At least {MIN_PASSWORD_LENGTH} characters. {advice}"
    return secret(label, min_length=MIN_PASSWORD_LENGTH, help_text=advice, **options)


class RepeatedPasswordForm(forms.Form):
    password = new_password()
    repeated = secret("Password again")

    def clean_repeated(self) -> str:
        repeated = self.cleaned_data["repeated"]
        if self.cleaned_data.get("password", repeated) != repeated:
            raise forms.ValidationError("The two passwords differ. Type them again.")
        return repeated
