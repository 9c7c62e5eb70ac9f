"""A small HTTP client for a server on loopback. Importing it needs no Django."""

import http.client
import json
from dataclasses import dataclass, replace
from email.message import Message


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
        from ister.accounts.tokens import create_api_token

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
