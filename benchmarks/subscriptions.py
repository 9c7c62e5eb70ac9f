"""API latency and the web process's memory, with and without 200 open subscriptions.

FOLDER is a data folder, filled once. Each subscriber is another user on a socket of its own. Ten
users play all along and share it with everyone, so every `nowPlaying` changes once a second.
"""

import asyncio
import itertools
import json
import multiprocessing
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import Any

import aiohttp
import psutil

from benchmarks import graphql_pages
from benchmarks.command_line import print_head, print_row, read_options
from benchmarks.in_process import open_catalog
from benchmarks.measuring import percentile, sample_ms
from benchmarks.servers import ask, serving

SUBSCRIBERS, PLAYERS, ROUNDS = 200, 10, 20
MEASURE_S, PAUSE_S = 6, 0.01
PROBE = "{ albums { totalElements content { id name releaseYear artist { id name } } } }"
SUBSCRIPTIONS = {
    "deviceCommands": 'subscription { deviceCommands(deviceId: "tv") { command } }',
    "nowPlaying": """subscription { nowPlaying { playQueueId playQueueItemId userId userName
        mediaType mediaId title durationInMilliseconds artworkImageId progressInMilliseconds
        playState nodeName updatedAt controllable followerCount deviceId deviceName
        anchorPositionMs anchorServerTimeMs repeatMode } }""",
}


def fill(folder: Path) -> None:
    open_catalog(folder)
    from ister.accounts.tokens import create_api_token
    from ister.accounts.users import add_user
    from ister.playback.sessions import devices, sharing

    graphql_pages.fill(12_000)
    users = [add_user(f"user{number}") for number in range(SUBSCRIBERS)]
    for user in users:
        devices.register(user, "tv", "TV", "web")
        sharing.update_sharing(user, "everyone", "private", (), ())
    (folder / "tokens.json").write_text(json.dumps([create_api_token(user) for user in users]))


def play(port: int, tokens: list[str], stop: threading.Event) -> None:
    connection = HTTPConnection("127.0.0.1", port)
    album_id = ask(connection, tokens[0], PROBE)["content"][0]["id"]
    source = f"input: {{sourceType: ALBUM, sourceId: {album_id}}}"
    create = f"mutation {{ createPlayQueue({source}) {{ id playQueueItems {{ id }} }} }}"
    queues = [(token, ask(connection, token, create)) for token in tokens]
    for count, (token, queue) in enumerate(itertools.cycle(queues)):
        place = f'playQueueItemId: {queue["playQueueItems"][0]["id"]}, deviceId: "tv"'
        beat = f"updatePlayQueue(id: {queue['id']}, {place}, progressInMilliseconds: {count})"
        ask(connection, token, f"mutation {{ {beat} {{ id }} }}")
        if stop.wait(10 / len(queues) if count >= len(queues) else 0):
            return


def listen(port: int, tokens: list[str], query: str, ready: Event, events: Any) -> None:
    async def read(websocket: aiohttp.ClientWebSocketResponse) -> None:
        async for message in websocket:
            assert '"error' not in message.data, message.data
            events.value += '"next"' in message.data[:20]

    async def run() -> None:
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
            readers = []
            for token in tokens:
                url = f"ws://127.0.0.1:{port}/graphql"
                websocket = await session.ws_connect(url, protocols=["graphql-transport-ws"])
                init = {"type": "connection_init", "payload": {"Authorization": f"Bearer {token}"}}
                subscribe = {"type": "subscribe", "id": "1", "payload": {"query": query}}
                for message in (init, subscribe, {"type": "ping"}):
                    await websocket.send_json(message)
                while (await websocket.receive_json())["type"] != "pong":
                    pass
                readers.append(asyncio.create_task(read(websocket)))
            ready.set()
            await asyncio.gather(*readers)

    asyncio.run(run())


@contextmanager
def subscribed(port: int, tokens: list[str], query: str) -> Iterator[Any]:
    """Yield the count of events. The clients have a process apart from the one that measures."""
    processes = multiprocessing.get_context("spawn")
    ready, events = processes.Event(), processes.Value("q", lock=False)
    clients = processes.Process(target=listen, args=(port, tokens, query, ready, events))
    clients.start()
    try:
        assert ready.wait(60)
        yield events
        assert clients.is_alive()
    finally:
        clients.terminate()
        clients.join()


def latencies_ms(port: int, token: str) -> tuple[float, float, float]:
    """Return the median, the mean and the 95th percentile."""
    connection = HTTPConnection("127.0.0.1", port)
    found = sample_ms(lambda: ask(connection, token, PROBE), MEASURE_S, PAUSE_S)
    return statistics.median(found), statistics.mean(found), percentile(found, 95)


def measure(port: int, tokens: list[str], web: psutil.Process) -> None:
    def report(name: str, times: tuple[float, ...], events: int) -> None:
        cells = [f"{t:.1f} ms ({t / usual:.2f})" for t, usual in zip(times, alone, strict=True)]
        megabytes = web.memory_info().rss / 2**20
        print_row(name, *cells, f"{events / MEASURE_S:.0f}", f"{megabytes:.0f} MB")

    print_head("Open", "Median", "Mean", "95th percentile", "Events a second", "Memory")
    alone = latencies_ms(port, tokens[0])
    report("None", alone, 0)
    for name, query in SUBSCRIPTIONS.items():
        with subscribed(port, tokens, query) as events:
            time.sleep(1)
            events.value = 0
            report(f"{len(tokens)} {name}", latencies_ms(port, tokens[0]), events.value)
    sizes = []
    for _ in range(ROUNDS):
        with subscribed(port, tokens, SUBSCRIPTIONS["nowPlaying"]):
            sizes.append(f"{web.memory_info().rss / 2**20:.0f}")
    print(f"\nMemory as all reconnect {ROUNDS} times: {', '.join(sizes)} MB")


def main() -> None:
    options = read_options(__doc__)
    if not (options.folder / "tokens.json").exists():
        fill(options.folder)
    if options.prepare:
        return
    tokens = json.loads((options.folder / "tokens.json").read_text())
    with serving(options.folder, "web", tokens[0]) as (client, web):
        stop = threading.Event()
        players = threading.Thread(target=play, args=(client.port, tokens[:PLAYERS], stop))
        players.start()
        try:
            time.sleep(1)
            measure(client.port, tokens, web)
            assert players.is_alive()
        finally:
            stop.set()


if __name__ == "__main__":
    main()
