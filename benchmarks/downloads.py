"""Measures a download's CPU per GB beside nginx, and other requests while slow clients download.

Both servers listen on loopback and send the same file from the page cache with sendfile.
A large subtitle, converted to WebVTT, is measured beside as many bytes of that file.
"""

import json
import os
import socket
import statistics
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from benchmarks.command_line import print_head, print_row, read_options
from benchmarks.measuring import (
    cpu_s,
    elapsed_ms,
    ister_output,
    percentile,
    run_ister,
)
from benchmarks.servers import add_user, answers, fetch, running, serving
from ister.media.subtitles import Cue, to_srt
from tests.support.client import Client
from tests.support.installation import free_port, wait_until
from tests.support.media import picture_bytes, write_bytes, write_video

FILE_BYTES = 256 * 2**20
DOWNLOADS_PER_RUN, RUNS = 16, 3
SLOW_CLIENTS, SLOW_BYTES_PER_S = 200, 32 * 1024
REQUESTS = 200
CUES = 100_000  # 8 MB.
NGINX = """daemon off; master_process off; pid {folder}/nginx.pid; events {{}}
http {{
    access_log off; sendfile on; tcp_nopush on;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{ listen 127.0.0.1:{port}; root {media}; }}
}}"""


def start_download(client: Client, path: str, buffer_bytes: int | None = None) -> socket.socket:
    connection = socket.socket()
    if buffer_bytes:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, buffer_bytes)
    connection.connect(("127.0.0.1", client.port))
    headers = f"Host: here\r\nAuthorization: Bearer {client.token}\r\nConnection: close"
    connection.sendall(f"GET {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
    return connection


def cpu_per_gb(server: psutil.Process, client: Client, path: str) -> float:
    buffer = bytearray(2**20)
    before = cpu_s(server)
    for _ in range(DOWNLOADS_PER_RUN):
        with start_download(client, path) as connection:
            received = sum(iter(lambda: connection.recv_into(buffer), 0))
        assert received > FILE_BYTES
    return (cpu_s(server) - before) / (DOWNLOADS_PER_RUN * FILE_BYTES / 1e9)


def latency(request: Callable[[], object]) -> str:
    times = [elapsed_ms(request) for _ in range(REQUESTS)]
    return f"{statistics.median(times):.1f} ms; {percentile(times, 99):.1f} ms"


def sip(connections: list[socket.socket], done: threading.Event) -> None:
    while not done.wait(0.25):
        for connection in connections:
            with suppress(BlockingIOError):
                assert connection.recv(SLOW_BYTES_PER_S // 4, socket.MSG_DONTWAIT)


def measure_slow_clients(client: Client, path: str, server: psutil.Process) -> None:
    def start_of_file() -> None:
        assert len(fetch(client, "GET", path, Range="bytes=0-65535")) == 65536

    def folders() -> None:
        assert b"errors" not in fetch(
            client, "POST", "/graphql", '{"query": "{ folders { name } }"}'
        )

    def report(when: str) -> None:
        query = latency(folders)
        memory_mb = server.memory_info().rss / 1e6
        print_row(when, query, latency(start_of_file), f"{memory_mb:.0f} MB")

    print_head("Median; 99th percentile", "GraphQL", "64 KiB range", "Memory")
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


def measure_subtitle(client: Client, static_path: str, server: psutil.Process) -> None:
    def cost(times: int, path: str, **headers: str) -> tuple[float, int]:
        before = cpu_s(server)
        (size,) = {len(fetch(client, "GET", path, **headers)) for _ in range(times)}
        return (cpu_s(server) - before) / times * 1000, size

    query = "{ movies { content { mediaFile { id mediaFileStreams { id external } } } } }"
    (file,) = client.graphql(query)["movies"]["content"][0]["mediaFile"]
    (stream_id,) = (stream["id"] for stream in file["mediaFileStreams"] if stream["external"])
    path = f"/subtitles/{file['id']}/{stream_id}.vtt"
    first_ms, size = cost(1, path)
    again_ms, _ = cost(REQUESTS, path)
    static_ms, _ = cost(REQUESTS, static_path, Range=f"bytes=0-{size - 1}")
    print_head("CPU time", "First", "Again", "A static file", "Ratio")
    times = (f"{ms:.1f} ms" for ms in (first_ms, again_ms, static_ms))
    print_row(f"A subtitle of {size / 1e6:.0f} MB", *times, f"{again_ms / static_ms:.2f}")


def add_film(data: Path) -> None:
    film = write_video(data.with_name("films") / "Film (2000).mkv")
    text = "Line {} of what is said,\nand its second half."
    cues = (Cue(n * 100, n * 100 + 90, text.format(n)) for n in range(CUES))
    film.with_suffix(".en.srt").write_bytes(to_srt(cues))
    run_ister(data, "scan", film.parent, "--type", "movie", "--quick")


def prepare(media: Path) -> None:
    """Make a picture, since a scan accepts one that is followed by anything."""
    if not (media / "large.jpg").exists():
        write_bytes(media / "large.jpg", picture_bytes() + os.urandom(FILE_BYTES))


def measure(data: Path, media: Path) -> None:
    run_ister(data, "scan", media, "--type", "folder", "--quick")
    path = f"/mediaFile/{json.loads(ister_output(data, 'files', '--json'))['id']}/download"
    add_film(data)
    theirs = Client(free_port())
    (data / "nginx.conf").write_text(NGINX.format(folder=data, media=media, port=theirs.port))
    with (
        serving(data, "web", add_user(data, "viewer")) as (ours, web),
        running("nginx", "-e", "stderr", "-c", data / "nginx.conf") as nginx,
    ):
        wait_until(lambda: answers(ours, path) and answers(theirs, "/large.jpg"))
        runs = [
            (cpu_per_gb(web, ours, path), cpu_per_gb(nginx, theirs, "/large.jpg"))
            for _ in range(RUNS)
        ]
        own, other = map(statistics.median, zip(*runs, strict=True))
        print_head("", "Ister", "nginx", "Ratio")
        print_row("CPU-s per GB", f"{own:.3f}", f"{other:.3f}", f"{own / other:.2f}")
        measure_subtitle(ours, path, web)
        measure_slow_clients(ours, path, web)


def main() -> None:
    options = read_options(__doc__)
    prepare(media := options.folder / "download")
    if not options.prepare:
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch, "data"), media)


if __name__ == "__main__":
    main()
