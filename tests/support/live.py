"""A small HTTP client, and the HTTP front running inside the test process."""

import asyncio
import http.client
import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, replace
from email.message import Message

from django.db import connections
from django.db.backends.signals import connection_created

from ister.accounts.tokens import create_api_token
from ister.server.front import Front, listen


@dataclass
class Reply:
    status: int
    headers: Message
    body: bytes

    def json(self):
        return json.loads(self.body)


@dataclass(frozen=True)
class Client:
    port: int
    token: str | None = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def as_user(self, user):
        return replace(self, token=create_api_token(user))

    def request(self, method, path, body=None, headers=None):
        """A dict as the body is sent as JSON."""
        sent = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        if isinstance(body, dict):
            body, sent["Content-Type"] = json.dumps(body), "application/json"
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, path, body, sent | (headers or {}))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path, headers=None):
        return self.request("GET", path, headers=headers)

    def post(self, path, body=None, headers=None):
        return self.request("POST", path, body, headers)

    def graphql(self, query, **variables):
        """Return the data of a query that must succeed."""
        reply = self.post("/graphql", {"query": query, "variables": variables}).json()
        assert "errors" not in reply, reply["errors"]
        return reply["data"]


@contextmanager
def live_front():
    opened = []

    def note(connection, **_):
        if connection is not connections["default"] or threading.current_thread() is not main:
            opened.append(connection)

    main = threading.current_thread()
    connection_created.connect(note)
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    front = Front()
    runner = asyncio.run_coroutine_threadsafe(listen(front, "127.0.0.1", 0), loop).result()
    try:
        yield Client(runner.addresses[0][1])
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        front.threads.shutdown()
        front.media_threads.shutdown()
        front.node_threads.shutdown()
        loop.close()
        connection_created.disconnect(note)
        for connection in opened:
            if connection.connection is not None:
                connection.connection.close()
