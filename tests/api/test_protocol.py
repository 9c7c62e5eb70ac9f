"""Logins, errors and limits of /graphql."""

import pytest
from django.test import Client
from graphql import get_introspection_query

from ister.api.engine import executor
from ister.api.schema import pages

ME = {"query": "{ me { name } }"}


def post(client, body, **headers):
    return client.post("/graphql", body, "application/json", headers=headers)


def test_only_server_info_is_public(catalog, ask_as):
    anyone = ask_as()
    assert anyone("{ getServerInfo { name url nodes { id } } }") == {
        "name": "Ister",
        "url": "http://testserver",
        "nodes": [],
    }
    for query in ("{ me { id } }", "{ movies { size } }", "{ __schema { types { name } } }"):
        assert anyone.error(query)[0] == "UNAUTHORIZED"


def test_a_wrong_token_is_refused(db):
    reply = post(Client(), ME, Authorization="Bearer wrong")
    assert reply.status_code == 401
    assert reply.json()["errors"][0]["extensions"] == {"classification": "UNAUTHORIZED"}


def test_a_session_needs_the_csrf_token(user):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(user)
    assert post(browser, ME).status_code == 403
    page = browser.get("/graphql", headers={"Accept": "text/html"})
    assert "//" not in page.text
    token = {"X-CSRFToken": browser.cookies["csrftoken"].value}
    assert post(browser, ME, **token).json() == {"data": {"me": {"name": "user"}}}
    assert post(browser, ME, Origin="http://elsewhere.test", **token).status_code == 403


def test_introspection(ask):
    types = ask(get_introspection_query())["types"]
    assert "Album" in {type_["name"] for type_ in types}


def test_an_unknown_field_reads_as_an_older_server(ask):
    classification, message = ask.error("{ me { shoeSize } }")
    assert classification == "BAD_REQUEST"
    assert "validation" in message and "shoeSize" in message


def test_a_bug_is_logged_and_not_shown(catalog, ask, monkeypatch, caplog):
    calls = []
    monkeypatch.setattr(pages, "parts_by_whole", lambda *_: calls.append(1) or {}["secret"])
    catalog.music.album("Red", catalog.artist)
    reply = ask.reply("{ albums { content { name tracks { id } } } }")
    assert reply["data"]["albums"]["content"] == [
        {"name": n, "tracks": None} for n in ("Blue", "Red")
    ]
    assert [(e["message"], e["path"][2:]) for e in reply["errors"]] == [
        ("Internal error", [0, "tracks"]),
        ("Internal error", [1, "tracks"]),
    ]
    assert (len(calls), len(caplog.records), "secret" in caplog.text) == (1, 1, True)


def test_a_failed_required_field_nulls_the_nearest_optional_one(catalog, ask):
    type(catalog.album).objects.filter(kind="album").update(visible=False)
    reply = ask.reply("{ me { name } tracks { content { album { id } } } }")
    assert reply["data"] == {"me": {"name": "user"}, "tracks": None}
    assert reply["errors"][0]["path"] == ["tracks", "content", 0, "album"]


def nested(depth):
    fields = ["trackById", *(["album", "tracks"] * depth)][: depth - 1]
    return "{" + "{".join(fields) + "{id" + "}" * depth


def test_the_deepest_query_runs(ask):
    assert ask(nested(15)) is None


DOUBLING = "".join(
    f"fragment f{n} on Me {{ ...f{n + 1} ... {{ ...f{n + 1} }} }}" for n in range(40)
)
REFUSED = {
    "deep": (nested(16), "depth limit of 15"),
    "deep through a fragment": (
        "{ tracks { content { ...f } } } fragment f on Track " + nested(15)[10:-1],
        "depth limit",
    ),
    "too deep to parse": ("{a" * 5000, "too deeply"),
    "aliases": ("{" + " ".join(f"a{n}: me {{ id }}" for n in range(251)) + "}", "250 aliases"),
    "repeats": ("{ me {" + " id" * 100 + "} }", "repeats"),
    "repeats with long arguments": (
        "{" + f'search(term: "{"a" * 2000}") {{ __typename }} ' * 9 + "}",
        "long arguments",
    ),
    "doubling fragments": ("{ me { ...f0 } }" + DOUBLING, "5,000 fields"),
    "a fragment in itself": ("{ me { ...f } } fragment f on Me { ...f }", "within itself"),
    "syntax": ("{ me {", "Syntax Error"),
    "two operations": ("query a { me { id } } query b { me { id } }", "operationName"),
    "NUL": ('{ movieById(id: "\\u0000") { id } }', "NUL"),
    "a missing variable": ("query($id: ID!) { libraryById(id: $id) { id } }", "$id"),
}


@pytest.mark.parametrize(("query", "cause"), REFUSED.values(), ids=REFUSED)
def test_refused_before_it_runs(ask, query, cause, django_assert_num_queries):
    with django_assert_num_queries(1):  # The token.
        classification, message = ask.error(query)
    assert classification == "BAD_REQUEST"
    assert cause in message


@pytest.mark.parametrize(
    ("limit", "named"), [("MAX_OBJECTS", "objects"), ("MAX_REPLY_BYTES", "MiB")]
)
def test_a_huge_reply_is_refused_whole(catalog, ask, monkeypatch, limit, named):
    monkeypatch.setattr(executor, limit, 20)
    cycle = "tracks { album { " * 5 + "id" + " } }" * 5
    reply = ask.reply(f"{{ albums {{ content {{ {cycle} }} }} }}")
    assert reply["data"] is None
    assert named in reply["errors"][0]["message"]


@pytest.mark.parametrize(("limit", "needed"), [("MAX_OBJECTS", 3), ("MAX_VALUES", 6)])
def test_a_reply_may_just_reach_a_limit(ask, monkeypatch, limit, needed):
    query = "{ a: me { id name } b: me { id name } c: me { id name } }"
    monkeypatch.setattr(executor, limit, needed)
    assert "errors" not in ask.reply(query)
    monkeypatch.setattr(executor, limit, needed - 1)
    assert f"limit of {needed - 1} " in ask.error(query)[1]


def test_a_cycle_is_refused_once_it_has_loaded_too_much(
    shelf, ask, monkeypatch, django_assert_max_num_queries
):
    music = shelf("music")
    music.album("Long", music.item("person", "Ann"), tracks=30)
    monkeypatch.setattr(executor, "MAX_OBJECTS", 12)
    cycle = "tracks { album { " * 5 + "id" + " } }" * 5
    with django_assert_max_num_queries(5):
        assert "12 objects" in ask.error(f"{{ albums {{ content {{ {cycle} }} }} }}")[1]


def test_a_body_may_just_reach_its_limit(server, user):
    client, body = server.as_user(user), b'{"query": "{ me { id } }"}'
    for size, status in ((2**20, 200), (2**20 + 1, 413)):
        reply = client.post("/graphql", body.ljust(size), {"Content-Type": "application/json"})
        assert reply.status == status


BAD_BODIES = {
    "not JSON": (b"{", 400),
    "not UTF-8": (b'{"query": "\xff"}', 400),
    "a list": (b"[]", 400),
    "no query": (b"{}", 400),
    "variables as a list": (b'{"query": "{ me { id } }", "variables": [1]}', 400),
    "variables as bad text": (b'{"query": "{ me { id } }", "variables": "{"}', 400),
    "deep text": (b'{"query": "{ me { id } }", "variables": "' + b"[" * 100_000 + b'"}', 400),
    "nested without end": (b'{"query": "", "variables": {"a": ' + b"[" * 100_000, 400),
    "too large": (b'{"query": "' + b" " * 2**20 + b'{ me { id } }"}', 413),
}


def test_bad_bodies(server, user):
    client = server.as_user(user)
    for rule, (body, status) in BAD_BODIES.items():
        reply = client.post("/graphql", body, {"Content-Type": "application/json"})
        assert reply.status == status, rule
        assert reply.json()["errors"][0]["extensions"] == {"classification": "BAD_REQUEST"}, rule


def test_a_query_in_the_url(ask):
    query = "query($n: Int) { movies(size: $n) { size } }"
    reply = ask.http.get("/graphql", {"query": query, "variables": '{"n": 3}'})
    assert reply.json() == {"data": {"movies": {"size": 3}}}


def test_graphiql_is_served_from_here(server):
    page = server.get("/graphql", {"Accept": "text/html"}).body.decode()
    assets = [part.partition('"')[0] for part in page.split('="graphiql/')[1:]]
    assert [server.get(f"/graphiql/{name}").status for name in assets] == [200] * 5
    assert server.get("/graphiql/..%2Frest.py").status == 404
