"""Behind a reverse proxy: the rules, and a real nginx with TLS."""

import shutil
import socket
import ssl
import subprocess
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address, ip_network

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from ister.errors import IsterError
from ister.server.forwarding import Forwarding
from tests.support.client import Client
from tests.support.installation import free_port, wait_until
from tests.support.live import live_front
from tests.support.websockets import connect

TOLD = {"FOR": "192.0.2.9", "PROTO": "https", "HOST": "films.example", "PREFIX": "/ister/"}
CALLERS = {
    "loopback is believed": ("127.0.0.1", TOLD, "192.0.2.9 https://films.example/ister"),
    "a named proxy too": ("::ffff:10.1.0.2", TOLD, "192.0.2.9 https://films.example/ister"),
    "a stranger is not": ("10.2.0.2", TOLD, "10.2.0.2 http://inner"),
    "hearsay": ("::1", {"FOR": "192.0.2.1, 192.0.2.2, 10.1.0.2"}, "192.0.2.2 http://inner"),
    "caller with a port": ("::1", {"FOR": "[2001:db8::1]:80"}, "2001:db8::1 http://inner"),
    "no address": ("::1", {"FOR": "192.0.2.1, unknown"}, "::1 http://inner"),
    "own port": ("::1", {"PROTO": "https", "PORT": "8443"}, "::1 https://inner:8443"),
    "usual port": ("::1", {"PROTO": "https", "PORT": "443"}, "::1 https://inner"),
    "a prefix is no host": ("::1", {"PREFIX": "//other.example"}, "::1 http://inner"),
}
PATHS = {
    "stripped": ("/ister", "/time", "/time"),
    "not stripped": ("/ister", "/ister/time", "/time"),
    "bare": ("/ister", "/ister", "/"),
    "longer word": ("/ti", "/time", "/time"),
    "stripped, and a route's word": ("/comic", "/comic/1/file", "/comic/1/file"),
    "not stripped, and a route's word": ("/comic", "/comic/comic/1/file", "/comic/1/file"),
}
NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off; client_body_temp_path .; proxy_temp_path .;
  fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {
    listen 127.0.0.1:%(port)s ssl; ssl_certificate tls.pem; ssl_certificate_key tls.pem;
    location /ister/ {
      proxy_http_version 1.1;
      proxy_set_header Upgrade $http_upgrade;
      proxy_set_header Connection $http_connection;
      %(passing)s
    }
  }
}"""
FORWARDED = """proxy_set_header Host $http_host;
    proxy_set_header X-Forwarded-For $remote_addr;
    proxy_set_header X-Forwarded-Proto $scheme;
    proxy_set_header X-Forwarded-Prefix /ister;"""


@pytest.mark.parametrize(("peer", "told", "expected"), CALLERS.values(), ids=CALLERS)
def test_forwarded_headers(peer, told, expected):
    seen = {"REMOTE_ADDR": peer, "HTTP_HOST": "inner", "wsgi.url_scheme": "http"}
    seen |= {"SCRIPT_NAME": "", "PATH_INFO": "/time"}
    seen |= {f"HTTP_X_FORWARDED_{name}": value for name, value in told.items()}
    Forwarding((ip_network("10.1.0.0/16"),)).restore(seen)
    url = f"{seen['wsgi.url_scheme']}://{seen['HTTP_HOST']}{seen['SCRIPT_NAME']}"
    assert f"{seen['REMOTE_ADDR']} {url}" == expected


@pytest.mark.parametrize(("prefix", "path", "expected"), PATHS.values(), ids=PATHS)
def test_prefixes(prefix, path, expected):
    Forwarding(prefix=prefix).restore(seen := {"PATH_INFO": path})
    assert seen == {"SCRIPT_NAME": prefix, "PATH_INFO": expected}


def test_a_wrong_proxy_is_named(monkeypatch):
    monkeypatch.setenv("ISTER_TRUSTED_PROXIES", "10.0.0.0/8, nginx")
    with pytest.raises(IsterError, match=r"ISTER_TRUSTED_PROXIES.*nginx"):
        Forwarding.configured()


@pytest.fixture
def nginx(tmp_path, signing_key):
    """Gives `start(port, directives)`, which returns the file of the certificate."""
    if (program := shutil.which("nginx")) is None:
        pytest.skip("nginx is not on PATH")
    key, now = serialization.load_pem_private_key(signing_key.encode(), None), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), timedelta(days=1)
    addresses = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(addresses, False).sign(key, hashes.SHA256())
    pem = tmp_path / "tls.pem"
    pem.write_bytes(certificate.public_bytes(serialization.Encoding.PEM) + signing_key.encode())
    started = []

    def start(port, passing):
        (tmp_path / "nginx.conf").write_text(NGINX % {"port": port, "passing": passing})
        command = [program, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
        started.append(subprocess.Popen(command))
        wait_until(lambda: is_open(port), 20)
        return str(pem)

    yield start
    for process in started:
        process.terminate()
        process.wait()


def is_open(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def sign_in_through(player, base, certificate):
    assert player.base == player.provider["issuer"] == base
    token = player.sign_in()["access_token"]
    assert player.claims(token)["iss"] == base
    assert player.me(token)["name"] == "user"
    url, tls = f"wss{base[5:]}/graphql", ssl.create_default_context(cafile=certificate)
    with connect(Client(0, token), url=url, ssl=tls) as websocket:
        assert websocket.subscribe("{ getServerInfo { url } }").next() == {"url": base}
    player.browser.open(f"{base}/logout")
    assert player.browser.submit().url == f"{base}/login"


@pytest.mark.parametrize("slash", ["/", ""], ids=["stripped", "not stripped"])
def test_nginx_that_tells_the_address(nginx, transactional_db, user, player_at, slash):
    base = f"https://127.0.0.1:{(port := free_port())}/ister"
    with live_front() as server:
        certificate = nginx(port, f"proxy_pass {server.url}{slash}; {FORWARDED}")
        sign_in_through(player := player_at(base, certificate), base, certificate)
    assert {cookie.secure for cookie in player.browser.cookies} == {True}


def test_nginx_that_tells_nothing_with_a_node_url(nginx, ister, player_at):
    base, inner = f"https://127.0.0.1:{(port := free_port())}/ister", free_port()
    ister.env["ISTER_NODE_URL"] = f"{base}/"
    ister.run("user", "add", "user", "--password-stdin", stdin="user's password")
    ister.start("web", "--host", "127.0.0.1", "--port", inner)
    certificate = nginx(port, f"proxy_pass http://127.0.0.1:{inner}/;")
    wait_until(lambda: is_open(inner))
    sign_in_through(player_at(base, certificate), base, certificate)
    assert Client(inner).get("/ister/time").status == Client(inner).get("/time").status == 200
