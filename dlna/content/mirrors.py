"""Showing an entry once more, in another view."""

from collections.abc import Iterable

from dlna.content.packing import Packer
from dlna.upnp.objects import Entry


def mirror(item: Entry, view_id: str) -> Entry:
    return Entry(
        f"{view_id}.{item.id}",
        item.title,
        item.upnp_class,
        item.details,
        item.resource,
        ref_id=item.ref_id or item.id,
    )


def mirror_part(packer: Packer, container: Entry, view_id: str, positions: Iterable[int]) -> Entry:
    """Mirror a container with those of its items that were packed at `positions`."""
    return packer.container(
        f"{view_id}.{container.id}",
        container.title,
        container.upnp_class,
        (mirror(packer.entry(position), view_id) for position in positions),
        container.details,
        ref_id=container.id,
    )
