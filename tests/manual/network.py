"""Stand-ins for the hosts that the examples name, inside a private network namespace."""

import os
import re
import select
import socket
import socketserver
import ssl
import threading
from contextlib import ExitStack, suppress
from urllib.parse import unquote, urlsplit

from tests.imports.jellyfin import Jellyfin
from tests.metadata.providers import Providers
from tests.podcasts import feeds
from tests.signin.test_outside import Issuer
from tests.support.media import write_audio, write_video
from tests.support.namespaces import Host
from tests.support.stand_ins import WebStandIn, ftp_stand_in, write_certificate

S3_ADDRESS = "127.0.0.3"
ISSUER = "https://login.example/realms/home"
_HOST = re.compile(r"://(?:[^/@\s]+@)?([a-z][a-z0-9.-]*)")


class Network(ExitStack):
    """Every host name of the given text is loopback there, and has a trusted certificate."""

    def __init__(self, folder, text):
        super().__init__()
        self.host = self.enter_context(Host())
        names = sorted({"localhost", *_HOST.findall(text)})
        self.hosts_file = folder / "hosts"
        self.hosts_file.write_text(
            "".join(f"{S3_ADDRESS if n[:3] == 's3.' else '127.0.0.1'} {n}\n" for n in names)
        )
        self.certificate = write_certificate(folder / "tls.pem", names)
        self.providers = self.enter_context(Providers())
        self.forward(urlsplit(self.providers.url()).port, self.providers.url())
        self._serve_sites(folder)
        self.forward(8096, self.enter_context(Jellyfin("admin", "ann")).url())
        write_audio(folder / "ftp/music/Cy/Bay/01.mp3", title="Cove")
        with self.host.entered():
            self.enter_context(ftp_stand_in(folder / "ftp", login="anna:secret", port=21))
        if url := os.environ.get("ISTER_TEST_DATABASE_URL"):
            self.forward(5432, f"{unquote(urlsplit(url).netloc.partition('@')[2])}/.s.PGSQL.5432")
            self.forward(6379, urlsplit(os.environ["ISTER_TEST_BROKER_URL"]).path)

    def _serve_sites(self, folder):
        site = self.enter_context(WebStandIn())
        site.routes |= {
            "/feed.xml": feeds.rss(feeds.item(1)),
            "/1.mp3": write_audio(folder / "talk.mp3").read_bytes(),
            "/talks/keynote.mp4": write_video(folder / "keynote.mp4").read_bytes(),
            "/get.php": "#EXTM3U\n#EXTINF:-1,News\nhttps://tv.example/news.ts\n",
        }
        self.issuer = Issuer(site)
        self.issuer.url = ISSUER
        site.routes["/realms/home/.well-known/openid-configuration"] = {
            "issuer": ISSUER,
            "jwks_uri": "https://login.example/keys",
        }
        self.forward(443, site.url(), tls=True)

    def forward(self, port, target, *, address="127.0.0.1", tls=False):
        """Pass a port inside on to a server outside: a URL on loopback, or a Unix socket."""
        with self.host.entered():
            relay = _Relay((address, port), _Passing)
        relay.target = target
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.certificate)
            relay.socket = context.wrap_socket(relay.socket, server_side=True)
        threading.Thread(target=relay.serve_forever, args=(0.05,), daemon=True).start()
        self.callback(relay.server_close)
        self.callback(relay.shutdown)


class _Relay(socketserver.ThreadingTCPServer):
    daemon_threads = allow_reuse_address = True
    request_queue_size = 128


class _Passing(socketserver.BaseRequestHandler):
    def handle(self):
        url = urlsplit(self.server.target)
        with socket.socket(socket.AF_INET if url.port else socket.AF_UNIX) as other:
            other.connect((url.hostname, url.port) if url.port else url.path)
            ends = {self.request: other, other: self.request}
            with suppress(OSError):
                while True:
                    for end in select.select(list(ends), [], [])[0]:
                        if not (data := end.recv(1 << 16)):
                            return
                        ends[end].sendall(data)
