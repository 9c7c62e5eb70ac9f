"""Measures a download's CPU per GB beside nginx, and other requests while slow clients download.

    python -m benchmarks.downloads

Both servers listen on loopback and send the same file from the page cache with sendfile.
"""

import http.client
import json
import os
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from PIL import Image

from benchmarks.measuring import ISTER, environment

FILE_BYTES = 256 * 2**20
DOWNLOADS_PER_RUN, RUNS = 16, 3
SLOW_CLIENTS, SLOW_BYTES_PER_S = 200, 32 * 1024
REQUESTS = 200
NGINX = """daemon off; master_process off; pid {folder}/nginx.pid; events {{}}
http {{
    access_log off; sendfile on; tcp_nopush on;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{ listen 127.0.0.1:{port}; root {folder}/media; }}
}}"""


@dataclass(frozen=True)
class Client:
    port: int
    token: str = ""

    def ask(self, method: str, path: str, body: str | None = None, **headers: str) -> bytes:
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        with closing(connection):
            connection.request(
                method, path, body, {"Authorization": f"Bearer {self.token}"} | headers
            )
            response = connection.getresponse()
            assert response.status < 300, response.status
            return response.read()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def start_download(client: Client, path: str, buffer_bytes: int | None = None) -> socket.socket:
    connection = socket.socket()
    if buffer_bytes:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, buffer_bytes)
    connection.connect(("127.0.0.1", client.port))
    headers = f"Host: here\r\nAuthorization: Bearer {client.token}\r\nConnection: close"
    connection.sendall(f"GET {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
    return connection


def cpu_per_gb(pid: int, client: Client, path: str) -> float:
    server, buffer = psutil.Process(pid), bytearray(2**20)
    before = sum(server.cpu_times()[:2])
    for _ in range(DOWNLOADS_PER_RUN):
        with start_download(client, path) as connection:
            received = sum(iter(lambda: connection.recv_into(buffer), 0))
        assert received > FILE_BYTES
    return (sum(server.cpu_times()[:2]) - before) / (DOWNLOADS_PER_RUN * FILE_BYTES / 1e9)


def latency(request: Callable[[], object]) -> str:
    times = []
    for _ in range(REQUESTS):
        start = time.perf_counter()
        request()
        times.append((time.perf_counter() - start) * 1000)
    slow = statistics.quantiles(times, n=100)[-1]
    return f"{statistics.median(times):.1f} ms; {slow:.1f} ms"


def sip(connections: list[socket.socket], done: threading.Event) -> None:
    while not done.wait(0.25):
        for connection in connections:
            with suppress(BlockingIOError):
                assert connection.recv(SLOW_BYTES_PER_S // 4, socket.MSG_DONTWAIT)


def measure_slow_clients(client: Client, path: str, pid: int) -> None:
    def start_of_file() -> None:
        assert len(client.ask("GET", path, Range="bytes=0-65535")) == 65536

    def folders() -> None:
        assert b"errors" not in client.ask("POST", "/graphql", '{"query": "{ folders { name } }"}')

    def report(when: str) -> None:
        query = latency(folders)
        memory_mb = psutil.Process(pid).memory_info().rss / 1e6
        print(f"| {when} | {query} | {latency(start_of_file)} | {memory_mb:.0f} MB |")

    print("\n| Median; 99th percentile | GraphQL | 64 KiB range | Memory |\n|---|---|---|---|")
    report("Idle")
    with ExitStack() as stack:
        slow = [
            stack.enter_context(start_download(client, path, 8192)) for _ in range(SLOW_CLIENTS)
        ]
        assert all(connection.recv(12) == b"HTTP/1.1 200" for connection in slow)
        done = threading.Event()
        reader = threading.Thread(target=sip, args=(slow, done))
        reader.start()
        stack.callback(reader.join)
        stack.callback(done.set)
        report(f"With {SLOW_CLIENTS} slow clients")


def wait_for(client: Client, path: str) -> None:
    for _ in range(300):
        with suppress(ConnectionError):
            client.ask("HEAD", path)
            return
        time.sleep(0.1)
    raise TimeoutError(f"Nothing answers on port {client.port}")


def main() -> None:
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)

        def ister(*arguments: str) -> str:
            return subprocess.check_output([*ISTER, *arguments], env=environment(folder), text=True)

        def start(*command: str) -> subprocess.Popen[bytes]:
            server = stack.enter_context(subprocess.Popen(command, env=environment(folder)))
            stack.callback(server.terminate)
            return server

        (folder / "media").mkdir()
        # A picture, since a scan accepts one that is followed by anything.
        with (folder / "media/large.jpg").open("wb") as large:
            Image.new("RGB", (8, 8)).save(large, "JPEG")
            large.write(os.urandom(FILE_BYTES))
        ister("scan", f"{folder}/media", "--type", "folder", "--quick")
        ister("user", "add", "viewer")
        ours, theirs = (
            Client(free_port(), ister("user", "token", "viewer").strip()),
            Client(free_port()),
        )
        path = f"/mediaFile/{json.loads(ister('files', '--json'))['id']}/download"
        web = start(*ISTER, "web", "--host", "127.0.0.1", "--port", str(ours.port))
        (folder / "nginx.conf").write_text(NGINX.format(folder=folder, port=theirs.port))
        nginx = start("nginx", "-e", "stderr", "-c", f"{folder}/nginx.conf")
        wait_for(ours, path)
        wait_for(theirs, "/large.jpg")
        runs = [
            (cpu_per_gb(web.pid, ours, path), cpu_per_gb(nginx.pid, theirs, "/large.jpg"))
            for _ in range(RUNS)
        ]
        own, other = map(statistics.median, zip(*runs, strict=True))
        print("| | Ister | nginx | Ratio |\n|---|---|---|---|")
        print(f"| CPU-s per GB | {own:.3f} | {other:.3f} | {own / other:.2f} |")
        measure_slow_clients(ours, path, web.pid)


if __name__ == "__main__":
    main()
