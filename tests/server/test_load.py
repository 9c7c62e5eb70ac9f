"""Nobody can stop the server for others."""

import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from django.db import connection, transaction

from ister.api.schema import search as search_fields
from ister.catalog.models import SharedValue
from ister.db import work_limit
from ister.net import sender
from tests.support.installation import wait_until
from tests.support.live import live_front

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
HEAVY = '{ a: search(term: "a") { __typename } b: search(term: "b") { __typename } }'


def begin(server, path, headers, body=b""):
    sock = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", *(f"{k}: {v}" for k, v in headers.items())]
    sock.sendall("\r\n".join([*lines, "", ""]).encode() + body)
    return sock


@pytest.fixture
def running(monkeypatch):
    """A search is SQL without end. Return the threads that are in one."""
    threads = set()

    def search(*_, **__):
        threads.add(threading.get_ident())
        try:
            with connection.cursor() as cursor:
                cursor.execute(ENDLESS)
        finally:
            threads.discard(threading.get_ident())

    monkeypatch.setattr(search_fields, "search", search)
    return threads


@pytest.mark.parametrize(
    "path", ["/oauth/token", "/oauth/device", "/login", "/library-upload/preview"]
)
def test_no_thread_waits_for_the_body_of_a_stranger(server, path):
    form = {"Content-Type": "application/x-www-form-urlencoded", "Content-Length": 1_100_000}
    with ExitStack() as stack:
        for n in range(30):
            cookie = {"Cookie": f"csrftoken={n:032}"}
            slow = stack.enter_context(begin(server, path, form | cookie, b"a"))
            assert slow.recv(12) in (b"HTTP/1.1 401", b"HTTP/1.1 403")
        assert server.get("/health").status == 200


@pytest.mark.parametrize("sent", [b"", b"GET /health HTTP/1.1\r\nHo"])
def test_an_idle_or_half_sent_connection_is_closed(transactional_db, monkeypatch, sent):
    monkeypatch.setattr(sender, "IDLE_S", 0.2)
    with live_front() as server, socket.create_connection(("127.0.0.1", server.port), 20) as sock:
        sock.sendall(sent)
        assert sock.recv(1) == b""


def test_a_query_is_cancelled_when_its_work_runs_out(server, user, running, monkeypatch):
    monkeypatch.setattr(work_limit, "MAX_WORK_S", 0.2)
    client = server.as_user(user)
    [error] = client.post("/graphql", {"query": HEAVY}).json()["errors"]
    assert "of work" in error["message"]
    assert client.graphql("{ me { id } }")


def test_one_user_gets_a_share_and_their_queries_end_when_they_leave(server, user, admin, running):
    clients = [server.as_user(user) for _ in range(3)]
    for client in clients:
        client.graphql("{ me { id } }")
    body = json.dumps({"query": HEAVY}).encode()
    with ExitStack() as stack:
        for client in clients * 3:
            headers = {"Authorization": f"Bearer {client.token}", "Content-Length": len(body)}
            stack.enter_context(begin(server, "/graphql", headers, body))
        wait_until(lambda: len(running) >= 4)
        assert server.as_user(admin).graphql("{ me { id } }")
        assert server.get("/health").status == 200
        assert len(running) == 4
    assert clients[0].graphql("{ me { id } }")
    wait_until(lambda: not running)


def test_a_writer_in_a_loop_lets_one_that_waits_go_next(transactional_db):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL has many writers")
    turns, stop = [], threading.Event()

    def scan():
        while not stop.is_set():
            with transaction.atomic():
                turns.append("scan")
                time.sleep(0.15)
        connection.close()

    with ThreadPoolExecutor(1) as thread:
        thread.submit(scan)
        wait_until(lambda: turns)
        before = len(turns)
        SharedValue.objects.create(name="progress", value="1")
        waited = len(turns) - before
        stop.set()
    assert waited <= 2
