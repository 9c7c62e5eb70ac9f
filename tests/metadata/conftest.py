import pytest

from ister.catalog.models import Item
from metadata import web
from metadata.editing import current_fields
from metadata.providers import PROVIDERS, wikidata
from tests.metadata.providers import Providers
from tests.support.catalog import run_jobs, scan
from tests.support.media import write_video


def fields(**lookup):
    return {name: field.value for name, field in current_fields(Item.objects.get(**lookup)).items()}


@pytest.fixture
def providers(db, monkeypatch):
    """Every provider's address is a stand-in, and none has to be waited for."""
    with Providers() as stand_in:
        for name, value in stand_in.environment.items():
            monkeypatch.setenv(name, value)
        for provider in PROVIDERS:
            hurried = web.Service(provider.service.name, 0, provider.service.refusal_remedy)
            monkeypatch.setattr(provider, "service", hurried)
        monkeypatch.setattr(wikidata, "WIKIPEDIA", web.Service("Wikipedia"))
        monkeypatch.setattr(web, "FIRST_BACKOFF_S", 0.005)
        yield stand_in


@pytest.fixture
def enrich(providers, tmp_path):
    """Write these videos, scan the folder, and do what follows a scan. Return what failed."""

    def scan_and_enrich(library_type, *videos):
        for video in videos:
            write_video(tmp_path / library_type / video)
        scan(tmp_path / library_type, library_type)
        return [job.error for job in run_jobs("metadata")]

    return scan_and_enrich
