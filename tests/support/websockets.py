"""A scripted graphql-transport-ws client, on a websocket library that the server does not use.

with connect(server.as_user(user)) as socket:
    events = socket.subscribe("subscription { ... }")  # It is listening once this returns.
    assert events.next() == ...
"""

import itertools
import json
from contextlib import contextmanager
from dataclasses import dataclass

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect as open_websocket

PATIENCE_S = 30


class Socket:
    def __init__(self, websocket):
        self.websocket = websocket
        self._names = map(str, itertools.count(1))
        self._unread = []

    def send(self, type, **fields):
        self.websocket.send(json.dumps({"type": type, **fields}))

    def receive(self, timeout_s=PATIENCE_S, **wanted):
        """Return the first message with these fields, or raise TimeoutError. Others are kept."""
        index = 0
        while True:
            if index == len(self._unread):
                self._unread.append(json.loads(self.websocket.recv(timeout_s)))
            if wanted.items() <= self._unread[index].items():
                return self._unread.pop(index)
            index += 1

    def subscribe(self, query, **variables):
        name = next(self._names)
        self.send("subscribe", id=name, payload={"query": query, "variables": variables})
        self.settle()
        return Operation(self, name)

    def settle(self):
        """Wait until the server has acted on all that was sent."""
        self.send("ping")
        self.receive(type="pong")

    def close_code(self):
        """Read on until the server closes."""
        try:
            while True:
                self.websocket.recv(PATIENCE_S)
        except ConnectionClosed as closed:
            return closed.rcvd and closed.rcvd.code


@dataclass
class Operation:
    socket: Socket
    name: str

    def message(self, timeout_s=PATIENCE_S):
        return self.socket.receive(timeout_s, id=self.name)

    def next(self, timeout_s=PATIENCE_S):
        """Return the one root field of the next event, which must have no errors."""
        message = self.message(timeout_s)
        assert message["type"] == "next" and "errors" not in message["payload"], message
        [value] = message["payload"]["data"].values()
        return value

    def error(self):
        """Return the classification of the error that ends the operation."""
        message = self.message()
        assert message["type"] == "error", message
        return message["payload"][0]["extensions"]["classification"]

    def complete(self):
        self.socket.send("complete", id=self.name)
        self.socket.settle()


@contextmanager
def connect(client, *, init=True, url=None, protocol="graphql-transport-ws", **options):
    """Open a socket with the token of a `tests.support.live.Client`."""
    url = url or f"ws://127.0.0.1:{client.port}/graphql"
    options = {"proxy": None, "ping_interval": None, "close_timeout": 1, "max_size": None} | options
    with open_websocket(url, subprotocols=[protocol], **options) as websocket:
        socket = Socket(websocket)
        if init:
            socket.send("connection_init", payload={"Authorization": f"Bearer {client.token}"})
            socket.receive(type="connection_ack")
        yield socket
