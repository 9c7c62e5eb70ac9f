"""Scans a bucket through a relay that adds latency and counts requests and bytes.

AWS_ENDPOINT_URL must name an S3 server on loopback; each run fills its bucket. It needs ffmpeg.
"""

import asyncio
import os
import re
import shutil
import sys
import threading
from collections import Counter
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from socket import IPPROTO_TCP, TCP_QUICKACK
from typing import Any
from urllib.parse import urlsplit

from aiohttp import web

from benchmarks.command_line import by_name, print_head, print_row, read_options
from benchmarks.libraries import make_library
from benchmarks.measuring import ISTER, environment, ffmpeg, run_process
from ister.storage.base import StorageKind, StorageSpec
from ister.storage.config import S3Connection
from ister.storage.s3_client import client_for
from scanning.read_task import ReadTask, read_file

FILE_COUNT = 2000
LATENCY_S = 0.02
BUCKET = "benchmark"
VIDEOS = {"index-last.mkv": "", "index-last.mp4": "", "index-first.mp4": "-movflags faststart"}
_REQUEST = re.compile(rb"(GET|HEAD|PUT|POST|DELETE) /\S*")
_loop = asyncio.new_event_loop()


def _run(coroutine: Coroutine[Any, Any, Any]) -> Any:
    return asyncio.run_coroutine_threadsafe(coroutine, _loop).result()


class Relay:
    def __init__(self, port: int) -> None:
        self.requests: Counter[str] = Counter()
        self.received_bytes = 0
        self._port = port
        server = _run(asyncio.start_server(self._relay, "127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"

    async def _relay(self, asking: asyncio.StreamReader, answers: asyncio.StreamWriter) -> None:
        answering, questions = await asyncio.open_connection("127.0.0.1", self._port)
        await asyncio.gather(self._ask(asking, questions), self._answer(answering, answers))

    async def _ask(self, source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            while data := await source.read(2**16):
                if request := _REQUEST.match(data):
                    self.requests["list" if b"list-type=2" in request[0] else "other"] += 1
                    await asyncio.sleep(LATENCY_S)
                target.write(data)
                # Ceph holds a small body back until its headers are acknowledged: 40 ms more.
                target.get_extra_info("socket").setsockopt(IPPROTO_TCP, TCP_QUICKACK, 1)
        target.close()

    async def _answer(self, source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            while data := await source.read(2**18):
                self.received_bytes += len(data)
                target.write(data)
                await target.drain()
        target.close()


def fill_bucket(root: Path) -> None:
    client = client_for(S3Connection())
    client.create_bucket(Bucket=BUCKET)

    def put(path: Path) -> None:
        client.put_object(Bucket=BUCKET, Key=str(path.relative_to(root)), Body=path.read_bytes())

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(put, filter(Path.is_file, root.rglob("*"))))


def make_video(folder: Path, name: str) -> Path:
    """Two hours of H.264 and AAC, 2 GB in all."""
    clip, video = folder / "clip.mp4", folder / name
    if not clip.exists():
        inputs = "-f lavfi -i testsrc2=640x360:24,noise=alls=30:allf=t -f lavfi -i sine=r=48000"
        codecs = "-t 10 -c:v libx264 -preset veryfast -b:v 2200k -c:a aac"
        ffmpeg(inputs, codecs, clip)
    if not video.exists():
        ffmpeg("-stream_loop 719 -i", clip, "-c copy", VIDEOS[name], video)
    return video


def scan(
    folder: Path, settings: str = "", *, fresh: bool = True, before: tuple[str, ...] = ()
) -> tuple[float, Counter[str]]:
    relay, data = Relay(urlsplit(os.environ["AWS_ENDPOINT_URL"]).port or 80), folder / "s3-ister"
    if fresh:
        shutil.rmtree(data, ignore_errors=True)
        data.mkdir()
        (data / "ister.toml").write_text(f"[s3.default]\n{settings}")
    place = [f"s3://{BUCKET}"] if fresh else []
    command = [*before, *ISTER, "scan", *place, "--quick"]
    cost = run_process(command, environment(data) | {"AWS_ENDPOINT_URL": relay.url})
    return cost.seconds, relay.requests


def row(work: str, seconds: float, requests: Counter[str]) -> None:
    print_row(work, f"{seconds:.1f} s; {requests['list']} list, {requests['other']:,} other")


def first(folder: Path) -> None:
    row(f"First scan of {FILE_COUNT:,} files", *scan(folder))
    row("Unchanged rescan", *scan(folder, fresh=False))
    row("First scan without `presigned_urls`", *scan(folder, "presigned_urls = false"))


def one_at_a_time(folder: Path) -> None:
    """On one core there is one decoder process."""
    one_core = ("taskset", "-c", str(min(os.sched_getaffinity(0))))
    row("First scan, one file at a time", *scan(folder, "parallel_reads = 1", before=one_core))


def headers(folder: Path) -> None:
    """A static web server stands in for S3, whose test servers hold no object of this size."""
    app = web.Application()
    app.router.add_static(f"/{BUCKET}", folder)
    _run((runner := web.AppRunner(app, shutdown_timeout=1)).setup())
    _run(web.TCPSite(runner, "127.0.0.1", 0).start())
    relay = Relay(runner.addresses[0][1])
    os.environ["ISTER_DATA_DIR"] = str(folder)
    (folder / "ister.toml").write_text(f'[s3.default]\nendpoint_url = "{relay.url}"')
    for name in VIDEOS:
        size = make_video(folder, name).stat().st_size
        relay.received_bytes = 0
        relay.requests.clear()
        spec = StorageSpec(StorageKind.S3, f"s3://{BUCKET}")
        minutes = (read_file(ReadTask(spec, name, size, "movie", 0, 0)).duration_ms or 0) / 60_000
        work = f"Header of {name} ({size / 1e9:.1f} GB, {minutes:.0f} min)"
        print_row(work, f"{relay.received_bytes / 1e6:.2f} MB; {relay.requests.total()} other")
        (folder / name).unlink()
    _run(runner.cleanup())


MEASUREMENTS = by_name(first, one_at_a_time, headers)


def main() -> None:
    options = read_options(__doc__, MEASUREMENTS)
    root = make_library(options.folder / f"library-{FILE_COUNT}", FILE_COUNT)
    if options.prepare:
        return
    if urlsplit(os.environ.get("AWS_ENDPOINT_URL", "")).hostname != "127.0.0.1":
        sys.exit("Error: AWS_ENDPOINT_URL must name an S3 server on 127.0.0.1.")
    fill_bucket(root)
    threading.Thread(target=_loop.run_forever, daemon=True).start()
    print_head(f"Work, with {LATENCY_S * 1000:.0f} ms of latency", "Cost and requests")
    for name in options.only:
        MEASUREMENTS[name](options.folder)


if __name__ == "__main__":
    main()
