"""Real HTTP and FTP servers on loopback that stand in for remote hosts."""

import json
import logging
import re
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from urllib.parse import parse_qsl

PUBLIC_HOST = "127.0.0.2"


def pretend_public(monkeypatch):
    """Make the address rules take PUBLIC_HOST, and nothing else, for the public internet."""
    monkeypatch.setattr("ister.net.transfer.is_public", lambda address: address == PUBLIC_HOST)


@dataclass(frozen=True)
class Seen:
    method: str
    target: str  # path and query, as sent
    headers: Mapping[str, str]  # names in lower case
    body: bytes

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def query(self):
        return dict(parse_qsl(self.target.partition("?")[2]))


@dataclass(frozen=True)
class Answer:
    body: bytes | Iterable[bytes] = b""  # an iterable is sent piece by piece, with no length
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    ranges: bool = True


def redirect(location, status=302):
    return Answer(status=status, headers={"Location": location})


class WebStandIn:
    """`with WebStandIn({"/a": b"bytes"}) as web`, then `web.url("/a")`, `web.routes`, `web.seen`.

    A route's key is a path, with or without its query, or "*" for the rest. Its value is bytes,
    text, a dict or list (sent as JSON), an Answer, or a function from Seen to one of those.
    """

    def __init__(self, routes=None, host="127.0.0.1"):
        self.routes = dict(routes or {})
        self.seen: list[Seen] = []
        self._server = _WebServer((host, 0), _WebHandler)
        self._server.stand_in = self

    def url(self, path="", login=""):
        host, port = self._server.server_address
        return f"http://{login and login + '@'}{host}:{port}{path}"

    def count(self, path):
        return sum(seen.path == path for seen in self.seen)

    def answer(self, seen):
        self.seen.append(seen)
        key = next((key for key in (seen.target, seen.path, "*") if key in self.routes), None)
        found = self.routes.get(key, Answer(b"Not found", 404))
        if isinstance(found, Callable):
            found = found(seen)
        if isinstance(found, dict | list):
            return Answer(json.dumps(found).encode(), headers={"Content-Type": "application/json"})
        if isinstance(found, str):
            found = found.encode()
        return found if isinstance(found, Answer) else Answer(found)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _WebServer(ThreadingHTTPServer):
    request_queue_size = 128


class _WebHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def respond(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        asked = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.stand_in.answer(Seen(self.command, self.path, asked, sent))
        status, headers, body = answer.status, dict(answer.headers), answer.body
        if isinstance(body, bytes):
            wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", asked.get("range", ""))
            if wanted and answer.ranges and status == 200:
                size, first = len(body), int(wanted[1])
                body = body[first : int(wanted[2] or size) + 1]
                status, span = (206, f"{first}-{first + len(body) - 1}") if body else (416, "*")
                headers["Content-Range"] = f"bytes {span}/{size}"
            headers.setdefault("Content-Length", str(len(body)))
            body = [body]
        else:
            headers["Connection"] = "close"
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            for piece in body:
                self.wfile.write(piece)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def log_message(self, *_):
        pass


@contextmanager
def ftp_stand_in(
    root, *, login="anna:s3cret", mlsd=True, names_only=False, certificate=None, port=0
):
    """Serve a folder read-only, and yield its URL with the login. A certificate makes it FTPS."""
    from pyftpdlib import authorizers, handlers, ioloop, servers

    logging.getLogger("pyftpdlib").addHandler(logging.NullHandler())

    class Handler(handlers.TLS_FTPHandler if certificate else handlers.FTPHandler):
        authorizer = authorizers.DummyAuthorizer()
        auth_failed_timeout = 0
        certfile = certificate and str(certificate)
        tls_control_required = tls_data_required = bool(certificate)

    if not mlsd:
        Handler.proto_cmds = {k: v for k, v in Handler.proto_cmds.items() if k[:3] != "MLS"}
    if names_only:
        Handler.proto_cmds = {k: v for k, v in Handler.proto_cmds.items() if k != "LIST"}
    Handler.authorizer.add_user(*login.split(":", 1), str(root))
    loop = ioloop.IOLoop()
    server = servers.FTPServer(("127.0.0.1", port), Handler, ioloop=loop)
    stop = threading.Event()

    def serve():
        while not stop.is_set():
            loop.loop(timeout=0.01, blocking=False)
        server.close_all()

    thread = threading.Thread(target=serve, daemon=True)
    url = f"{'ftps' if certificate else 'ftp'}://{login}@127.0.0.1:{server.address[1]}"
    thread.start()
    try:
        yield url
    finally:
        stop.set()
        thread.join()


def write_certificate(path, host_names=()):
    """Write a key and a self-signed certificate for 127.0.0.1; SSL_CERT_FILE makes it trusted."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=stand-in")
    now, day = datetime.now(UTC), timedelta(days=1)
    subjects = [x509.IPAddress(ip_address("127.0.0.1")), *map(x509.DNSName, host_names)]
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName(subjects), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(secret + certificate.public_bytes(pem))
    return path
