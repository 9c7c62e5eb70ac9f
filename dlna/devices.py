"""The players seen, and the brand at each address."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

from cachetools import LRUCache

from dlna.models import Device
from dlna.upnp.brands import GENERIC, Brand, recognize

MAX_DEVICES = 1024
# After this long without a sign of its brand, an address may belong to another player.
BRAND_MEMORY_S = 6 * 3600
SAVE_INTERVAL_S = 60


@dataclass(slots=True)
class Sighting:
    brand: Brand = GENERIC
    names: str | None = None
    names_tell_brand: bool = False
    user_agent: str = ""
    recognized_at: float = 0
    saved_at: float = 0


class Devices:
    def __init__(self) -> None:
        self._sightings: LRUCache[str, Sighting] = LRUCache(MAX_DEVICES)
        self._unsaved: dict[str, Device] = {}

    def see(self, address: str, names: str) -> Brand:
        """Return the brand. It is remembered, because a TV's file requests do not name it."""
        now = time.time()
        sighting = self._sightings.get(address)
        if sighting is None:
            sighting = self._sightings[address] = Sighting()
        brand_before = sighting.brand
        if names != sighting.names:
            brand = recognize(names)
            sighting.names, sighting.names_tell_brand = names, brand is not None
            if brand or sighting.brand is GENERIC:
                sighting.brand, sighting.user_agent = brand or GENERIC, names
        if sighting.names_tell_brand:
            sighting.recognized_at = now
        elif now - sighting.recognized_at > BRAND_MEMORY_S:
            sighting.brand, sighting.user_agent = GENERIC, names
        if sighting.brand is not brand_before or now - sighting.saved_at > SAVE_INTERVAL_S:
            sighting.saved_at = now
            self._unsaved[address] = Device(
                address=address,
                brand=sighting.brand.name,
                user_agent="".join(filter(str.isprintable, sighting.user_agent)).strip()[:300],
                seen_at=datetime.fromtimestamp(now, UTC),
            )
        return sighting.brand

    def take_unsaved(self) -> list[Device]:
        unsaved, self._unsaved = self._unsaved, {}
        return list(unsaved.values())


def save_devices(devices: list[Device]) -> None:
    Device.objects.bulk_create(
        devices,
        update_conflicts=True,
        unique_fields=["address"],
        update_fields=["brand", "user_agent", "seen_at"],
    )
    oldest = Device.objects.order_by("-seen_at").values_list("pk", flat=True)[MAX_DEVICES:]
    Device.objects.filter(pk__in=list(oldest)).delete()
