"""Fields that several forms have."""

from typing import Any

from django import forms

MIN_PASSWORD_LENGTH = 8
MAX_PASSWORD_LENGTH = 1024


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
