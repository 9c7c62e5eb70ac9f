"""Servers on loopback that run for the length of a measurement."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil

from benchmarks.measuring import ISTER, environment, ister_output, run_ister
from tests.support.client import Client
from tests.support.installation import free_port, wait_until


@contextmanager
def running(*command: object, env: dict[str, str] | None = None) -> Iterator[psutil.Process]:
    with subprocess.Popen(list(map(str, command)), env=env, stdout=subprocess.DEVNULL) as process:
        try:
            yield psutil.Process(process.pid)
        finally:
            process.terminate()


@contextmanager
def serving(data_dir: Path, command: str, token: str) -> Iterator[tuple[Client, psutil.Process]]:
    """Run `ister web` or `ister serve`, and yield once it answers."""
    client = Client(free_port(), token)
    address = ("--host", "127.0.0.1", "--port", client.port)
    with running(*ISTER, command, *address, env=environment(data_dir)) as process:
        wait_until(lambda: answers(client, "/health"))
        yield client, process


def add_user(data_dir: Path, name: str, *options: str) -> str:
    """Return the new user's token."""
    run_ister(data_dir, "user", "add", name, *options)
    return ister_output(data_dir, "user", "token", name).strip()


def answers(client: Client, path: str) -> bool:
    with suppress(ConnectionError):
        return client.request("HEAD", path).status < 500
    return False


def fetch(client: Client, method: str, path: str, body: str | None = None, **headers: str) -> bytes:
    """Ask over a new connection, and return the body of a reply that must be a success."""
    reply = client.request(method, path, body, headers)
    assert reply.status < 300, reply.body
    return reply.body


def ask(connection: HTTPConnection, token: str, query: str) -> Any:
    """Return the first field of a GraphQL query that must succeed, over a connection kept open."""
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    connection.request("POST", "/graphql", json.dumps({"query": query}).encode(), headers)
    reply = json.load(connection.getresponse())
    assert "errors" not in reply, reply
    return next(iter(reply["data"].values()))
