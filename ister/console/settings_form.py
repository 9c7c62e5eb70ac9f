"""A form for some settings, which writes them to `ister.toml` and leaves the rest as it is."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, get_origin

import msgspec
import tomlkit
from django import forms

from ister import config
from ister.console.forms import EditForm, secret, switch
from ister.datafolder import locked, write_privately
from ister.errors import IsterError


@dataclass(frozen=True, slots=True)
class Setting:
    group: type[config.Config]
    key: str
    label: str
    help_text: str = ""
    is_secret: bool = False
    needs_restart: bool = False
    check: Callable[[Any], object] | None = None  # Gets the group; raises IsterError.

    @property
    def declared(self) -> msgspec.structs.FieldInfo:
        return next(one for one in msgspec.structs.fields(self.group) if one.name == self.key)

    @property
    def variable(self) -> str:
        return config.PREFIX + self.key.upper()

    @property
    def is_overridden(self) -> bool:
        return bool(os.environ.get(self.variable))

    def current(self) -> Any:
        try:
            return getattr(config.read(self.group), self.key)
        except IsterError:  # The form is the place to put a wrong value right.
            return config.file_values().get(self.key, self.declared.default)

    def parse(self, typed: str | bool) -> Any:
        """Empty text means the default."""
        if typed == "":
            return self.declared.default
        is_list = get_origin(self.declared.type) is tuple
        value = str(typed).replace(",", " ").split() if is_list else typed
        try:
            parsed = msgspec.convert(value, self.declared.type, strict=False)
        except msgspec.ValidationError as error:
            expected = str(error).partition(", got")[0].replace("`int`", "a whole number")
            raise IsterError(f"{expected.replace('`float`', 'a number')}.") from error
        if self.check:
            self.check(self.group(**{self.key: parsed}))
        return parsed


class SettingsForm(EditForm):
    def __init__(self, data: Any, settings: Sequence[Setting]) -> None:
        super().__init__(data)
        self._settings = settings
        for setting in settings:
            self.fields |= _fields_of(setting)

    def clean(self) -> dict[str, Any]:
        """Return only the values that changed."""
        typed = self.cleaned_data
        changes: dict[str, Any] = {}
        for setting in self._settings:
            key = setting.key
            if typed.get(f"{key}_forgotten"):
                changes[key] = None
            elif key in self.changed_data and key in typed:
                try:
                    value = setting.parse(typed[key].strip() if setting.is_secret else typed[key])
                except IsterError as error:
                    self.add_error(key, str(error))
                    continue
                if value != setting.current():
                    changes[key] = None if value == setting.declared.default else value
        return changes

    @property
    def notice(self) -> str:
        """What is true once the changes are saved."""
        changed = [one for one in self._settings if one.key in self.cleaned_data]
        later = " and ".join(f"“{one.label}”" for one in changed if one.needs_restart)
        return f"Saved. Restart Ister to apply {later}." if later else "Saved."

    def save(self) -> None:
        """Write the changes. None removes a key. Comments and other keys stay."""
        if not self.cleaned_data:
            return
        path = config.config_path().resolve()
        with locked("settings"):
            config.file_values()  # Refuses a file that we could not write back whole.
            document = tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
            for key, value in self.cleaned_data.items():
                if value is None:
                    document.pop(key, None)
                else:
                    document[key] = list(value) if isinstance(value, tuple) else value
            write_privately(path, tomlkit.dumps(document))


def _fields_of(setting: Setting) -> dict[str, forms.Field]:
    value, help_text = setting.current(), setting.help_text
    if setting.needs_restart:
        help_text = "Applies from the next start."
    if setting.is_overridden:
        help_text = f"The variable {setting.variable} sets this, and wins over this page."
    options = {"help_text": help_text, "disabled": setting.is_overridden}
    if setting.declared.type is bool:
        return {setting.key: switch(setting.label, initial=value, **options)}  # type: ignore[arg-type]
    if not setting.is_secret:
        text = ", ".join(map(str, value)) if isinstance(value, tuple | list) else value
        text = f"{text:g}" if isinstance(text, float) else text
        field = forms.CharField(label=setting.label, initial=text, required=False, **options)  # type: ignore[arg-type]
        return {setting.key: field}
    field = secret(setting.label, required=False, **options)  # type: ignore[arg-type]
    field.widget.attrs["placeholder"] = "Set. Type to replace it." if value else "Not set"
    if value and not setting.is_overridden:
        return {setting.key: field, f"{setting.key}_forgotten": switch("Forget it")}
    return {setting.key: field}
