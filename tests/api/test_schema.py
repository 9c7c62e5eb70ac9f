"""The schema as a whole, and the decorators that extend it."""

from pathlib import Path

import graphene
import pytest
from django.test import RequestFactory
from graphene_django.settings import graphene_settings
from graphql import build_schema, find_breaking_changes

from ister.api.engine import declare
from ister.api.engine.context import Context
from ister.api.engine.execution import (
    GraphQLRequest,
    QueryRefusedError,
    execute,
    prepare,
    subscribe,
)
from ister.api.schema import schema
from ister.api.schema.objects import Album
from scanning.models import WalkRequest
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


@pytest.mark.parametrize("root", ["Query", "Mutation", "Subscription"])
def test_a_field_that_ignores_its_caller_still_needs_a_login(root, user, admin, monkeypatch):
    roots = {name: type(name, (graphene.ObjectType,), {}) for name in ("Query", root)}
    for name, empty in roots.items():
        monkeypatch.setattr(declare, name, empty)
    monkeypatch.setattr(declare, "EVENT_SOURCES", {})
    declare.query(graphene.Int, named="anyone", public=True)(lambda context: 1)
    add = getattr(declare, root.lower())
    add(graphene.Int, named="users")(lambda context: 1)
    add(graphene.Int, named="admins", admin=True)(lambda context: 1)
    small = graphene.Schema(**{name.lower(): type_ for name, type_ in roots.items()})
    monkeypatch.setattr(graphene_settings, "SCHEMA", small)

    def refusals(caller, text):
        context = Context(caller, RequestFactory().get("/graphql"))
        errors = execute(context, prepare(context, GraphQLRequest(text))).get("errors", [])
        return [error["extensions"]["classification"] for error in errors]

    assert refusals(None, "{ anyone }") == []
    for field, for_user in (("users", []), ("admins", ["FORBIDDEN"])):
        answers = [refusals(who, f"{root.lower()} {{ {field} }}") for who in (None, user, admin)]
        assert answers == [["UNAUTHORIZED"], for_user, []]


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
    operation = prepare(Context(user, request), GraphQLRequest(text, {"n": 2}))
    events = subscribe(Context(user, request), operation)
    assert [execute(Context(user, request), operation, event) for event in events] == [
        {"data": {"newAlbums": {"artist": {"name": "Band"}}}}
    ] * 2
    with pytest.raises(QueryRefusedError) as refusal:
        subscribe(Context(None, request), operation)
    assert refusal.value.reply["errors"][0]["extensions"] == {"classification": "UNAUTHORIZED"}
