"""The server's settings, and the providers of metadata."""

from django.http import HttpRequest, HttpResponse
from django.urls import path

from ister import __version__, config
from ister.accounts.models import User
from ister.catalog.config import RatingsConfig
from ister.config import CoreConfig
from ister.console.pages import data_of, done, page, show
from ister.console.settings_form import Setting, SettingsForm
from ister.jobs.config import JobsConfig
from ister.streaming.hls.config import StreamingConfig
from metadata.attributions import attributions
from metadata.config import MetadataConfig
from metadata.providers.base import languages
from metadata.refresh import refresh_library
from scanning.config import ScanConfig
from upload.config import UploadConfig

_AT_START = "Applies from the next start."
_SERVER = (
    Setting(CoreConfig, "server_name", "Name of this server", "Players and these pages show it."),
    Setting(
        ScanConfig, "watch", "Watch the folders", "New and changed files are scanned by themselves."
    ),
    Setting(JobsConfig, "analysis_jobs", "Analysis jobs at once", _AT_START),
    Setting(StreamingConfig, "video_encoders", "Videos converted at once", _AT_START),
    Setting(StreamingConfig, "stream_cache_gib", "Stream cache, in GiB"),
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
    Setting(RatingsConfig, "metadata_country", "Country", "Whose age ratings to show: US, NL."),
    CONTACT,
)


@page("GET", "POST")
def server(request: HttpRequest, user: User) -> HttpResponse:
    form = SettingsForm(data_of(request), _SERVER)
    if form.is_valid():
        form.save()
        return done(request, "Saved.", "settings")
    return show(request, "settings", form=form, file=config.config_path(), version=__version__)


@page("GET", "POST")
def providers(request: HttpRequest, user: User) -> HttpResponse:
    form = SettingsForm(data_of(request), _PROVIDERS)
    if form.is_valid():
        form.save()
        if not config.read(CoreConfig).offline:
            refresh_library()
        return done(request, "Saved.", "providers")
    return show(request, "settings", form=form, file=config.config_path(), credits=attributions())


urlpatterns = [
    path("settings", server, name="settings"),
    path("settings/providers", providers, name="providers"),
]
