"""The websocket's protocol and the event bus, with subscriptions made for the purpose."""

import os
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import graphene
import pytest
from django.db import connection, transaction
from graphene_django.settings import graphene_settings

from ister.accounts.models import User
from ister.api import websocket
from ister.api.engine import declare
from ister.api.engine.feeds import Messages, State
from ister.errors import IsterError, NotFoundError
from ister.playback.event_bus import MAX_WAITING_MESSAGES
from ister.playback.events import publish
from tests.support.installation import wait_until
from tests.support.live import live_front
from tests.support.websockets import connect

WORDS = "subscription { words }"


@pytest.fixture
def client(server, user, monkeypatch):
    assert graphene_settings.SCHEMA
    root = type("Subscription", (graphene.ObjectType,), {})
    monkeypatch.setattr(declare, "Subscription", root)
    monkeypatch.setattr(websocket, "STATE_REST_S", 0)
    for name in ("words", "ownName"):
        monkeypatch.setitem(declare.EVENT_SOURCES, name, None)

    def read(context, word):
        if word == "gone":
            raise NotFoundError("It is gone.")
        return ["x" * 2**16] if word == "large" else [word] if word != "private" else []

    @declare.subscription(graphene.String)
    def words(context):
        return Messages("words", read)

    @declare.subscription(graphene.String)
    def own_name(context):
        return State("names", lambda context: [context.user.name])

    monkeypatch.setattr(graphene_settings, "SCHEMA", graphene.Schema(declare.Query, None, root))
    return server.as_user(user)


def test_messages_arrive_in_order_after_the_commit_and_are_never_replayed(client):
    with connect(client) as socket:
        publish("words", "before")
        early = socket.subscribe("subscription { ownName }")
        assert early.next() == "user"
        words = socket.subscribe(WORDS)
        with suppress(IsterError), transaction.atomic():
            publish("words", "rolled back")
            publish("words", "x" * 8000)
        for word in ("één\n", "private", "two", "two", "gone"):
            publish("words", word)
        assert [words.next(), words.next(), words.next()] == ["één\n", "two", "two"]
        assert words.error() == "NOT_FOUND"


def test_state_is_sent_at_once_and_then_when_it_differs(client, user):
    with connect(client) as socket:
        names = socket.subscribe("subscription { ownName }")
        assert names.next() == "user"
        publish("names")
        with pytest.raises(TimeoutError):
            names.next(0.1)
        User.objects.update(name="renamed")
        publish("names")
        assert names.next() == "renamed"


def test_another_process_reaches_the_subscriber(client):
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "ister.settings.lean"}
    if url := env.get("ISTER_DATABASE_URL"):
        database = f"/{connection.settings_dict['NAME']}"
        env["ISTER_DATABASE_URL"] = urlsplit(url)._replace(path=database).geturl()
    program = "from ister.playback.events import publish; publish('words', 'far' * 2000)"
    with connect(client) as socket:
        words = socket.subscribe(WORDS)
        subprocess.run([sys.executable, "-c", program], env=env, check=True)
        assert words.next() == "far" * 2000


def test_queries_errors_and_limits_are_those_of_http(client, monkeypatch):
    monkeypatch.setattr(websocket, "MAX_OPERATIONS", 1)
    with connect(client) as socket:
        query = socket.subscribe("{ me { name } }")
        assert query.next() == {"name": "user"}
        assert query.message()["type"] == "complete"
        assert socket.subscribe("subscription { nothing }").error() == "BAD_REQUEST"
        assert socket.subscribe("{ me " * 20 + "}" * 20).error() == "BAD_REQUEST"
        first = socket.subscribe(WORDS)
        assert socket.subscribe(WORDS).error() == "BAD_REQUEST"
        first.complete()
        second = socket.subscribe(WORDS)
        publish("words", "one")
        assert second.next() == "one"
        with pytest.raises(TimeoutError):
            first.next(0.05)


SUBSCRIBE = '{"type": "subscribe", "id": "1", "payload": {"query": "subscription { words }"}}'
CLOSES = {
    "no token": (False, ['{"type": "connection_init"}'], 4401),
    "wrong token": (False, ['{"type":"connection_init","payload":{"Authorization":"x"}}'], 4401),
    "subscribe before init": (False, [SUBSCRIBE], 4401),
    "second init": (True, ['{"type": "connection_init"}'], 4429),
    "id in use": (True, [SUBSCRIBE, SUBSCRIBE], 4409),
    "no JSON": (True, ["hello"], 4400),
    "unknown type": (True, ['{"type": "start"}'], 4400),
    "no query": (True, ['{"type": "subscribe", "id": "1", "payload": {}}'], 4400),
}


def test_close_codes(client, monkeypatch):
    for rule, (init, messages, code) in CLOSES.items():
        with connect(client, init=init) as socket:
            for message in messages:
                socket.websocket.send(message)
            assert socket.close_code() == code, rule
    with connect(client, init=False, protocol="graphql-ws") as socket:
        assert socket.close_code() == 4406
    monkeypatch.setattr(websocket, "INIT_TIMEOUT_S", 0.01)
    with connect(client, init=False) as socket:
        assert socket.close_code() == 4408


def test_a_revoked_token_ends_the_socket_at_the_next_event(client, user):
    with connect(client) as socket:
        socket.subscribe(WORDS)
        user.api_tokens.all().delete()
        publish("words", "secret")
        with pytest.raises(Exception, match="4401"):
            socket.receive()


def test_an_idle_socket_is_pinged_until_its_user_is_disabled(client, monkeypatch):
    monkeypatch.setattr(websocket, "KEEP_ALIVE_S", 0.02)
    with connect(client) as socket:
        assert socket.receive() == {"type": "ping"}
        User.objects.update(is_active=False)
        assert socket.close_code() == 4401


def test_a_client_that_falls_behind_is_closed(client):
    with connect(client, max_queue=1) as socket:
        socket.subscribe(WORDS)
        for _ in range(4 * MAX_WAITING_MESSAGES):
            publish("words", "large")
        assert socket.close_code() == 1013


def test_open_subscriptions_hold_no_thread(client):
    def server_threads():
        return sum(thread.name.startswith(("view", "state")) for thread in threading.enumerate())

    with ExitStack() as stack:
        sockets = [stack.enter_context(connect(client)) for _ in range(30)]
        subscriptions = [socket.subscribe(WORDS) for socket in sockets]
        assert wait_until(lambda: server_threads() < 10, 1)
        assert client.graphql("{ me { name } }") == {"me": {"name": "user"}}
        publish("words", "all")
        assert {words.next() for words in subscriptions} == {"all"}


def test_a_server_that_stops_says_so(transactional_db, user, caplog):
    with ExitStack() as stack:
        with live_front() as server:
            socket = stack.enter_context(connect(server.as_user(user)))
        assert socket.close_code() == 1001
    assert not caplog.records
