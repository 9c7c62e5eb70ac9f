"""A user's settings for playing, which follow them to every device."""

from typing import Annotated, Any

import msgspec

from ister.accounts.models import User
from ister.catalog.models import Profile
from ister.errors import IsterError
from ister.media.languages import language_code

_Language = Annotated[str, msgspec.Meta(min_length=1, max_length=35)]
_Languages = Annotated[tuple[_Language, ...], msgspec.Meta(max_length=100)]


class Settings(msgspec.Struct, frozen=True):
    preferred_audio_languages: _Languages = ()
    preferred_subtitle_languages: _Languages = ()
    direct_play: bool = True
    transcode: bool = True
    max_video_height: Annotated[int, msgspec.Meta(gt=0)] | None = None
    auto_skip_intro: bool = False
    hide_subtitles_matching_audio: bool = False


def settings_of(user: User) -> Settings:
    stored = Profile.objects.filter(user=user).values_list("settings", flat=True).first()
    return msgspec.convert(stored or {}, Settings)


def save_settings(user: User, values: dict[str, Any]) -> Settings:
    try:
        settings = msgspec.convert(values, Settings)
    except msgspec.ValidationError as error:
        raise IsterError(f"A setting is wrong: {error}.") from None
    Profile.objects.update_or_create(
        user=user, defaults={"settings": msgspec.to_builtins(settings)}
    )
    return settings


def prefer_language(user: User, kind: str, language: str | None) -> None:
    """Put a language first among the user's "audio" or "subtitle" ones. None clears them."""
    name, values = f"preferred_{kind}_languages", msgspec.to_builtins(settings_of(user))
    others = [one for one in values[name] if (language_code(one) or one) != language]
    save_settings(user, values | {name: [language, *others][:100] if language else []})
