"""A user's own devices. Someone else's do not exist."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from ister.accounts.models import User
from ister.db import bulk
from ister.playback.events import publish
from ister.playback.models import Device
from ister.playback.sessions.vocabulary import NOW_PLAYING_TOPIC, checked_text, live_since

# Each private browser window registers as a new device, so the longest unused are deleted.
MAX_DEVICES = 100


def devices_of(user: User) -> QuerySet[Device]:
    return Device.objects.filter(user=user).order_by("created_at", "pk")


def own_device(user: User, device_id: str) -> QuerySet[Device]:
    return devices_of(user).filter(device_id=checked_text(device_id, "A device's id"))


def is_online(user: User, device_id: str) -> bool:
    return own_device(user, device_id).filter(seen_at__gt=live_since()).exists()


def devices_by_owner_and_id(user_ids: Iterable[int]) -> dict[tuple[int, str], Device]:
    devices = Device.objects.filter(user__among=list(user_ids))
    return {(device.user_id, device.device_id): device for device in devices}


@transaction.atomic
def register(user: User, device_id: str, name: str, platform: str) -> Device:
    """Add or refresh a device. Players call this at every start, so its first name stays."""
    current = {"platform": platform, "seen_at": timezone.now()}
    device, _ = Device.objects.update_or_create(
        user=user,
        device_id=checked_text(device_id, "A device's id"),
        defaults=current,
        create_defaults=current | {"name": _checked_name(name)},
    )
    by_use = devices_of(user).order_by("-seen_at").values_list("pk", flat=True)
    bulk.delete(Device, by_use[MAX_DEVICES:])
    return device


def rename(user: User, device_id: str, name: str) -> Device | None:
    device = own_device(user, device_id)
    if device.update(name=_checked_name(name)):
        publish(NOW_PLAYING_TOPIC)
    return device.first()


def remove(user: User, device_id: str) -> bool:
    return own_device(user, device_id).delete()[0] > 0


def ping(user: User, device_id: str) -> bool:
    return own_device(user, device_id).update(seen_at=timezone.now()) > 0


def _checked_name(name: str) -> str:
    return checked_text(name.strip(), "A device's name")
