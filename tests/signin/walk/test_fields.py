"""Every field, as an outsider and as a user who may not see half of the catalog."""

import json
import re

import pytest
from django.apps import apps
from django.test import RequestFactory
from graphene_django.settings import graphene_settings
from graphql import OperationType

from ister.api.engine.context import Context
from ister.api.engine.execution import Operation, QueryRefusedError, execute, subscribe
from ister.api.engine.feeds import State
from ister.catalog.models import QueueEntry
from tests.signin.walk.inspector import Inspector, difference
from tests.signin.walk.operations import Operations, variables_of

PUBLIC_FIELDS = {"getServerInfo"}


def answer(user, kind, document, variables):
    request = RequestFactory().generic("POST", "/graphql")
    operation = Operation(document, None, OperationType(kind), variables)
    if kind != "subscription":
        return execute(Context(user, request), operation)
    try:
        feed = subscribe(Context(user, request), operation)
    except QueryRefusedError as refusal:
        return refusal.reply
    events = feed.read(Context(user, request)) if isinstance(feed, State) else ()
    return {"data": [execute(Context(user, request), operation, event) for event in events]}


def walk_field(inspector, operations, kind, name, field):
    world, document = inspector.world, operations.document(kind, name, field)
    replies = {}

    def ask(variables):
        if variables not in replies:
            with inspector.watching(name, variables):
                replies[variables] = answer(world.caller, kind, document, json.loads(variables))
        return replies[variables]

    def inspect(case):
        """Return whether the call worked."""
        variables = json.dumps(variables_of(case))
        reply = ask(variables)
        data, errors = json.dumps(reply.get("data")), json.dumps(reply.get("errors"))
        echoed = re.findall(r"\d+", variables)
        made_up = set(world.made_up.values()).intersection(echoed)
        if leaked := world.secrets_in(data, made_up) + world.secrets_in(errors, echoed):
            inspector.fault(name, "leaks", (variables, leaked))
        if "INTERNAL_ERROR" in errors + data:
            inspector.fault(name, "fails", (variables, errors))
        if (unknown := inspector.disguised(variables)) != variables:
            inspector.compare(name, variables, json.dumps(reply), json.dumps(ask(unknown)))
        return "errors" not in reply and unknown == variables

    cases = list(operations.required_cases(name, field))
    outsiders = answer(None, kind, document, variables_of(cases[0]))
    if name not in PUBLIC_FIELDS and "UNAUTHORIZED" not in str(outsiders.get("errors")):
        inspector.fault(name, "needs no login", outsiders)
    if leaked := world.secrets_in(json.dumps(outsiders), map(str, cases[0].values())):
        inspector.fault(name, "leaks to outsiders", leaked)
    working = [case for case in cases if inspect(case)]
    # What is optional in the schema can be needed all the same, as the id of a queue's source is.
    has_ids = any(re.search("(?i)id$", path[-1]) for path in cases[0])
    further = [
        more
        for case in (_few(working) if has_ids else cases)
        for more in operations.further_cases(name, field, case)
        if inspect(more)
    ]
    for case in _few(further):
        for more in operations.further_cases(name, field, case):
            inspect(more)


def _few(cases):
    return cases[:1] + cases[1:][-1:]


@pytest.mark.parametrize("kind", [kind.value for kind in OperationType])
def test_every_field(world, kind):
    operations = Operations(graphene_settings.SCHEMA.graphql_schema, world)
    inspector = Inspector(world)
    for name, field in operations.roots[kind].fields.items():
        walk_field(inspector, operations, kind, name, field)
    inspector.finish()


def test_no_count_or_value_depends_on_a_secret(world):
    operations = Operations(graphene_settings.SCHEMA.graphql_schema, world)
    # A queue keeps the place of what its owner may no longer see.
    QueueEntry.objects.filter(pk__in=world.own_ids, item__in=world.secret_ids).delete()
    asked = []
    for name, field in operations.roots["query"].fields.items():
        document = operations.document("query", name, field)
        cases = list(operations.required_cases(name, field))
        cases += operations.further_cases(name, field, cases[0])
        open_cases = [case for case in cases if not world.secrets_in(str(case))]
        asked += [(name, document, variables_of(case)) for case in _few(open_cases)]

    def replies():
        return [json.dumps(answer(world.caller, "query", *call)) for _, *call in asked]

    inspector, with_secrets = Inspector(world), replies()
    world.forget_secrets()
    for (name, _, variables), before, after in zip(asked, with_secrets, replies(), strict=True):
        if before != after:
            inspector.fault(name, "depends on secrets", (variables, difference(before, after)))
    inspector.finish()


def test_the_walk_sees_secrets_where_they_may_be_seen(world):
    operations = Operations(graphene_settings.SCHEMA.graphql_schema, world)
    for name, field in operations.roots["query"].fields.items():
        if name.endswith("ById"):
            document, ids = operations.document("query", name, field), world.ids_for(name[:-4])
            secret = next(pk for pk in ids if pk in world.secret_ids)
            reply = answer(world.other, "query", document, {"id": secret})
            assert "errors" not in reply, name
            assert secret in world.secrets_in(json.dumps(reply)), name
    inspector = Inspector(world)
    with inspector.watching("a rename", None):
        apps.get_model("catalog", "Playlist").objects.update(name="renamed")
    assert list(inspector.faults) == ["a rename changes catalog_playlist"]
