"""async-upnp-client as a program, for the machine next to the server. Prints JSON lines."""

import asyncio
import json
import sys

from async_upnp_client.advertisement import SsdpAdvertisementListener
from async_upnp_client.aiohttp import AiohttpNotifyServer, AiohttpRequester
from async_upnp_client.client_factory import UpnpFactory
from async_upnp_client.profiles.dlna import DmsDevice
from async_upnp_client.search import async_search


def tell(kind, **facts):
    print(json.dumps({"kind": kind, **facts}), flush=True)


async def main(own_address):
    source, alive, found = (own_address, 0), asyncio.Event(), {}

    def on_alive(headers):
        alive.set()
        tell("alive", target=headers["NT"], location=headers["LOCATION"])

    await SsdpAdvertisementListener(
        on_alive=on_alive,
        on_byebye=lambda headers: tell("byebye", target=headers["NT"]),
        source=source,
    ).async_start()
    tell("listening")
    await alive.wait()

    async def on_answer(headers):
        found[headers["ST"]] = headers["LOCATION"]

    await async_search(on_answer, timeout=1, source=source)
    tell("found", locations=found)

    requester = AiohttpRequester()
    device = await UpnpFactory(requester).async_create_device(found["upnp:rootdevice"])
    notified = AiohttpNotifyServer(requester, source)
    await notified.async_start_server()
    server, changed = DmsDevice(device, notified.event_handler), asyncio.Event()
    server.on_event = lambda *_: changed.set()
    await server.async_subscribe_services()
    while await changed.wait():
        changed.clear()
        libraries = await server.async_browse_direct_children("0")
        items = await server.async_search_directory("0", 'upnp:class derivedfrom "object.item"')
        tell(
            "event",
            libraries=[library.title for library in libraries.result],
            urls={item.title: item.res[0].uri for item in items.result},
        )


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
