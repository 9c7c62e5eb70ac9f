import socket
from dataclasses import dataclass
from pathlib import Path

import pytest

from ister.catalog.libraries import add_directory
from ister.catalog.locations import parse_location
from tests.support.client import Client

ROUTES = "/library-upload"


@dataclass
class Place:
    """A library's directory, and an admin who uploads to it."""

    client: Client
    directory: object
    root: Path

    def plan(self, files, **options):
        """`files` maps paths to their bytes, or is a list of paths."""
        pairs = files.items() if isinstance(files, dict) else ((path, b"x") for path in files)
        entries = [{"relativePath": path, "size": len(data)} for path, data in pairs]
        return {"directoryId": str(self.directory.pk), "entries": entries, **options}

    def post(self, route, body=None):
        return self.client.post(f"{ROUTES}/{route}", body)

    def preview(self, files, **options):
        reply = self.post("preview", self.plan(files, **options))
        assert reply.status == 200, reply.body
        return reply.json()

    def start(self, files, **options):
        reply = self.post("sessions", self.plan(files, **options))
        assert reply.status == 200, reply.body
        return Upload(self, reply.json(), files)

    def upload(self, files, **options):
        upload = self.start(files, **options)
        for path in upload.ids:
            upload.send(path)
        return upload

    def tree(self):
        return sorted(str(path.relative_to(self.root)) for path in self.root.rglob("*"))


class Upload:
    def __init__(self, place, session, files):
        self.place, self.session, self.files = place, session, files
        self.route = f"sessions/{session['sessionId']}"
        self.ids = {file["relativePath"]: file["fileId"] for file in session["files"]}

    def chunk(self, path, offset, data):
        return self.place.post(f"{self.route}/files/{self.ids[path]}/chunk?offset={offset}", data)

    def complete(self, path):
        return self.place.post(f"{self.route}/files/{self.ids[path]}/complete")

    def abort(self):
        return self.place.post(f"{self.route}/abort")

    def send(self, path):
        if data := self.files[path] if isinstance(self.files, dict) else b"x":
            assert self.chunk(path, 0, data).status == 200
        reply = self.complete(path)
        assert reply.status == 200, reply.body
        return reply.json()["status"]

    def state(self):
        return self.place.client.get(f"{ROUTES}/{self.route}").json()

    def begin_chunk(self, path, offset, length, headers=None, prefix=""):
        """Send a chunk's head alone, and return the socket."""
        client = self.place.client
        sent = {"Authorization": f"Bearer {client.token}", "Content-Length": length}
        route = f"{prefix}{ROUTES}/{self.route}/files/{self.ids[path]}/chunk"
        lines = [
            f"POST {route}?offset={offset} HTTP/1.1",
            "Host: localhost",
            *(f"{name}: {value}" for name, value in (sent | (headers or {})).items() if value),
        ]
        connection = socket.create_connection(("127.0.0.1", client.port), timeout=30)
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        return connection

    def hold_chunk(self, path, offset, length):
        """Return a socket on which the server is waiting for the chunk's bytes."""
        connection = self.begin_chunk(path, offset, length, {"Expect": "100-continue"})
        assert connection.recv(4096).startswith(b"HTTP/1.1 100")
        return connection


@pytest.fixture
def place_at(server, admin, tmp_path, monkeypatch):
    monkeypatch.setenv("ISTER_UPLOAD_KEEP_FREE_MIB", "0")
    client = server.as_user(admin)

    def add(library_type, location=None):
        root = location or tmp_path / library_type
        if isinstance(root, Path):
            root.mkdir(exist_ok=True)
        directory = add_directory(library_type, parse_location(str(root)), library_type)
        return Place(client, directory, root)

    return add


@pytest.fixture
def films(place_at):
    return place_at("movie")
