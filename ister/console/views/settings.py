"""The server's settings, and the providers of metadata."""

import re

from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister import __version__, config
from ister.accounts.models import User
from ister.catalog.config import RatingsConfig
from ister.config import CoreConfig
from ister.console.pages import data_of, page, saved, show
from ister.console.settings_form import Setting, SettingsForm
from ister.errors import IsterError
from ister.jobs.config import JobsConfig
from ister.streaming.hls.config import StreamingConfig
from metadata.attributions import attributions
from metadata.config import MetadataConfig
from metadata.providers.base import languages
from metadata.refresh import refresh_library
from scanning.config import ScanConfig
from upload.config import UploadConfig

MAX_CACHE_GIB = 1_000_000


def _check_cache(settings: StreamingConfig) -> None:
    if settings.stream_cache_gib > MAX_CACHE_GIB:
        raise IsterError(f"Expected a number up to {MAX_CACHE_GIB:,}.")


def _check_country(settings: RatingsConfig) -> None:
    code = settings.metadata_country.upper()
    if not re.fullmatch("[A-Z]{2}", code) or code == "UK":
        raise IsterError("Expected a country’s code of two letters, such as US, GB or NL.")


_SERVER = (
    Setting(CoreConfig, "server_name", "Name of this server", "Players and these pages show it."),
    Setting(
        ScanConfig, "watch", "Watch the folders", "New and changed files are scanned by themselves."
    ),
    Setting(JobsConfig, "analysis_jobs", "Analysis jobs at once", needs_restart=True),
    Setting(StreamingConfig, "video_encoders", "Videos converted at once", needs_restart=True),
    Setting(StreamingConfig, "stream_cache_gib", "Stream cache, in GiB", check=_check_cache),
    Setting(UploadConfig, "upload_enabled", "Take uploads"),
    Setting(UploadConfig, "upload_keep_free_mib", "Space that uploads leave free, in MiB"),
)
CONTACT = Setting(
    MetadataConfig,
    "contact",
    "Your e-mail address or site",
    "Optional. It is sent to the providers of metadata, which answer much faster with it.",
)
_PROVIDERS = (
    Setting(CoreConfig, "offline", "Stay offline", "No provider is contacted."),
    Setting(
        MetadataConfig,
        "tmdb_token",
        "TMDB token",
        "Films and shows need one. It is free: see Settings, API in an account at themoviedb.org.",
        is_secret=True,
    ),
    Setting(
        MetadataConfig,
        "metadata_languages",
        "Languages",
        "Codes, the preferred first: nl, en.",
        check=languages,
    ),
    Setting(
        RatingsConfig,
        "metadata_country",
        "Country",
        "Whose age ratings to show: US, NL.",
        check=_check_country,
    ),
    CONTACT,
)


@page("GET", "POST")
def server(request: HttpRequest, user: User) -> HttpResponse:
    form = SettingsForm(data_of(request), _SERVER)
    if form.is_valid():
        form.save()
        return saved(request, bool(form.cleaned_data), form.notice, "settings")
    return show(request, "settings", form=form, file=config.config_path(), version=__version__)


@page("GET", "POST")
def providers(request: HttpRequest, user: User) -> HttpResponse:
    form = SettingsForm(data_of(request), _PROVIDERS)
    if form.is_valid():
        form.save()
        if form.cleaned_data and not config.read(CoreConfig).offline:
            refresh_library()
        return saved(request, bool(form.cleaned_data), form.notice, "providers")
    return show(request, "settings", form=form, file=config.config_path(), credits=attributions())


urlpatterns = [
    path("settings", server, name="settings"),
    path("settings/providers", providers, name="providers"),
]
