"""The schema as a whole, and the decorators that extend it."""

from pathlib import Path

import graphene
import pytest
from django.test import RequestFactory
from graphene_django.settings import graphene_settings
from graphql import build_schema, find_breaking_changes

from ister.api.engine import declare
from ister.api.engine.context import Context
from ister.api.engine.execution import RefusedError, execute, prepare, subscribe
from ister.api.schema import schema
from ister.api.schema.objects import Album
from scanning.models.walks import WalkRequest
from tests.support.catalog import run

ROOT = Path(__file__).parents[2]
RELEASED = sorted(ROOT.glob("tests/formats/schema-*.graphql"))


def test_the_committed_schema_is_the_live_one(tmp_path):
    run("graphql_schema", "--out", tmp_path / "live.graphql")
    assert (ROOT / "schema.graphql").read_text() == (tmp_path / "live.graphql").read_text(), (
        "Write it again: python manage.py graphql_schema --out schema.graphql"
    )


def test_nothing_of_a_released_schema_breaks():
    assert RELEASED
    for path in RELEASED:
        released, live = build_schema(path.read_text()), build_schema(str(schema))
        assert [change.description for change in find_breaking_changes(released, live)] == []


def test_only_an_admin_starts_a_scan_and_only_by_post(catalog, ask, ask_as, admin):
    everything, owner = "mutation { scanLibraries }", ask_as(admin)
    assert ask.error(everything)[0] == "FORBIDDEN"
    assert owner.error('mutation { scanLibraries(libraryId: "x") }')[0] == "NOT_FOUND"
    assert owner.http.get("/graphql", {"query": everything}).status_code == 405
    assert not WalkRequest.objects.exists()
    assert owner(f"mutation {{ scanLibraries(libraryId: {catalog.music.library.pk}) }}")
    assert WalkRequest.objects.get().directory == catalog.music.directory
    assert owner(everything)
    assert WalkRequest.objects.values("directory").distinct().count() == 4


def test_a_subscription_opens_once_and_shapes_each_event(catalog, user, monkeypatch):
    root = type("Subscription", (graphene.ObjectType,), {})
    monkeypatch.setattr(declare, "Subscription", root)
    monkeypatch.setitem(declare.EVENT_SOURCES, "newAlbums", None)

    @declare.subscription(Album, times=graphene.Int())
    def new_albums(context, times):
        return [catalog.album] * times

    monkeypatch.setattr(graphene_settings, "SCHEMA", graphene.Schema(declare.Query, None, root))
    request = RequestFactory().get("/graphql")
    text = "subscription($n: Int) { newAlbums(times: $n) { artist { name } } }"
    operation = prepare(Context(user, request), text, {"n": 2}, None)
    events = subscribe(Context(user, request), operation)
    assert [execute(Context(user, request), operation, event) for event in events] == [
        {"data": {"newAlbums": {"artist": {"name": "Band"}}}}
    ] * 2
    with pytest.raises(RefusedError) as refusal:
        subscribe(Context(None, request), operation)
    assert refusal.value.reply["errors"][0]["extensions"] == {"classification": "UNAUTHORIZED"}
