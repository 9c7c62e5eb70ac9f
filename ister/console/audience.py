"""The fields that say who sees a library, and whether TVs really do."""

from django import forms

from dlna import state
from dlna.doctor import check_dlna
from ister.accounts import grants
from ister.accounts.models import User
from ister.catalog.models import Library
from ister.checks import Level
from ister.console.forms import EditForm, switch
from ister.errors import IsterError


class AudienceForm(EditForm):
    visible_to_all = switch(
        "Open to every user", "Except those who are limited to the libraries granted to them."
    )
    users = forms.ModelMultipleChoiceField(
        User.objects.filter(is_admin=False).order_by("folded_name"),
        label="Users who always see it",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    dlna = switch("Share with TVs", "Anyone on your home network can then play it without a login.")

    @property
    def granted(self) -> set[int]:
        return {user.pk for user in self.cleaned_data["users"]}

    def save_grants(self, library: Library) -> None:
        for user_id in self.granted ^ granted_to(library):
            grants.set_access(user_id, library.pk, granted=user_id in self.granted)


def granted_to(library: Library) -> set[int]:
    return set(library.grants.filter(user__is_admin=False).values_list("user", flat=True))


def audience_of(library: Library) -> dict[str, object]:
    """Return the `initial` of an `AudienceForm`."""
    users = list(granted_to(library))
    return {"visible_to_all": library.visible_to_all, "users": users, "dlna": library.dlna}


def obstacle_for_tvs() -> str:
    """Call it after sharing something. Return a sentence if TVs will not get it, or else ""."""
    state.failure(just_shared=True)
    try:
        found = next(check_dlna())
    except IsterError as error:
        return f"But TVs get nothing yet. {error}"
    return "" if found.level == Level.OK else f"But TVs get nothing yet. {found.message}"
