"""Checks the providers' settings. It contacts none of them."""

from collections.abc import Iterator

from ister import config
from ister.checks import Finding, Level
from ister.jobs.models import Job
from metadata.config import MetadataConfig, is_offline
from metadata.providers.base import languages
from metadata.providers.tmdb import HOW_TO_GET_A_TOKEN
from metadata.scopes import BACKFILL, FOLLOW_UP


def check_metadata() -> Iterator[Finding]:
    settings = config.read(MetadataConfig)
    tags = ", ".join(language.tag for language in languages(settings))
    state = "ISTER_OFFLINE is set, so no provider is asked." if is_offline() else f"In {tags}."
    yield Finding(Level.OK, "metadata", state)
    if not settings.tmdb_token:
        message = f"Without a token, films and shows get no metadata. {HOW_TO_GET_A_TOKEN}"
        yield Finding(Level.OK if is_offline() else Level.WARNING, "TMDB", message)
    if is_offline():
        return
    if not settings.contact:
        message = "Providers slow down or refuse callers whom they cannot reach."
        yield Finding(
            Level.WARNING, "metadata", f"{message} Set ISTER_CONTACT to your e-mail address."
        )
    failed = Job.objects.filter(stage__in=(FOLLOW_UP, BACKFILL)).exclude(error="")
    for error in set(failed.values_list("error", flat=True)):
        yield Finding(Level.WARNING, "metadata", error)


CHECKS = [check_metadata]
